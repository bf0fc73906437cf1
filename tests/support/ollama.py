"""A real Ollama server on loopback, with a very small model."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager

from huggingface_hub import snapshot_download

from tests.support.databases import free_port

MODEL = "smol"
# One thread, since several wait for each other on a busy machine.
_MODELFILE = '''FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''


@contextmanager
def running_ollama(program, folder):
    """Yields the server's URL. All that it writes stays in the folder."""
    weights = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["*.json", "model.safetensors"])
    shutil.copytree(weights, folder / "weights")  # Ollama refuses the cache's links
    (folder / "weights" / "Modelfile").write_text(_MODELFILE)
    url = f"http://127.0.0.1:{free_port()}"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OLLAMA_")}
    environment |= {"HOME": str(folder), "OLLAMA_MODELS": str(folder / "models")}
    environment |= {"OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}

    def run(*arguments, cwd=folder):
        return subprocess.run([program, *arguments], cwd=cwd, env=environment, capture_output=True, timeout=300)

    with (folder / "log").open("w") as log:
        server = subprocess.Popen([program, "serve"], env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 60
        while run("list").returncode:
            assert server.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
            time.sleep(0.1)
        created = run("create", MODEL, cwd=folder / "weights")
        assert not created.returncode, created.stderr.decode()[-200:]
        yield url
    finally:
        server.terminate()
        server.wait(30)
        for large in ("weights", "models"):
            shutil.rmtree(folder / large, ignore_errors=True)
