"""A real nginx, with the block from docs/server.md."""

import re
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx
from playwright.sync_api import expect

from tests.support.browser import ask, chromium
from tests.support.databases import free_port, program, wait_for_port
from tests.support.pdfs import pdf_of
from tests.support.serving import NO_MODELS, serving

[BLOCK] = re.findall(r"```nginx\n(.*?)```", (Path(__file__).parents[2] / "docs/server.md").read_text(), re.DOTALL)


@contextmanager
def nginx(folder, upstream):
    """Serves the block at /ask/, and at /hasty/ with a read timeout of a second."""
    port, block = free_port(), BLOCK.replace("http://127.0.0.1:8000", upstream)
    hasty = block.replace("/ask/", "/hasty/").replace("600s", "1s")
    paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"user root root; daemon off; master_process off; pid nginx.pid; events {{}}\n"
        f"http {{ access_log off; {paths} server {{ listen 127.0.0.1:{port};\n{block}{hasty} }} }}"
    )
    with subprocess.Popen([program("nginx", "nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_for_port(port, process)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def test_under_a_sub_path_with_a_large_upload_and_a_slow_model(tmp_path, server):
    may_reply = threading.Event()
    server.reply = lambda request: may_reply.wait(60) and "Payday is the 26th [1]."
    flags = *NO_MODELS, "--llm", "openai:x", "--verifier", "none", "--heartbeat-seconds", "0.2"
    with serving(tmp_path, *flags) as served, nginx(tmp_path, served.url) as url:
        refused = httpx.get(f"{url}/ask/v1/documents", trust_env=False)
        assert (refused.status_code, "through a proxy" in refused.text) == (403, True)
        key = served.key("ana", write=True)
        client = served.client(key)

        large = pdf_of("Payday is the 26th.").replace(b"\n", b"\n%" + b"0" * 50_000_000 + b"\n", 1)
        assert client.post(f"{url}/ask/v1/files", files={"file": ("pay.pdf", large)}).json()["added"]

        question = {"stream": True, "messages": [{"role": "user", "content": "When is payday?"}]}
        with client.stream("POST", f"{url}/hasty/v1/chat/completions", json=question) as reply:
            lines = filter(None, reply.iter_lines())
            assert [next(lines)[0] for _ in range(10)] == [":"] * 10  # two seconds of them
            may_reply.set()
            assert "26th" in "".join(lines)

        with chromium() as browser:
            page, requests = browser.new_page(), []
            page.on("request", lambda request: requests.append(request.url))
            page.goto(f"{url}/ask")
            page.get_by_label("Your key").fill(key)
            page.keyboard.press("Enter")
            ask(page, "When is payday?").locator("a.citation").click()
            expect(page.get_by_alt_text("with the quote highlighted")).to_be_visible()
            page.goto(f"{url}/ask/docs")
            page.get_by_text("/health").click()
            page.get_by_role("button", name="Try it out").click()
            page.get_by_role("button", name="Execute").click()
            expect(page.get_by_text('"ready"')).to_be_visible()
        assert all(each.startswith((f"{url}/ask", "blob:", "data:")) for each in requests)
