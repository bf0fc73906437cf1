"""Changes a knowledge base until it is killed, and checks what is left. Every part of a document tells its version."""

import itertools
import random
import subprocess
import sys
import time

from openbook import Document, KnowledgeBase

DOCUMENTS = 6


def document(number, version):
    parity = "odd" if version % 2 else "even"
    text = "\n\n".join(f"# Section {part}\nVersion {version} of {number} is {parity}." for part in range(3))
    return Document(str(number), text, metadata={"version": version}, allow=["hr"] if version % 2 else [])


def found(view, query, mode):
    return {(p.doc_id, p.text) for p in view.search(query, k=100, mode=mode, rerank=False)}


def kill_writers(location, kills):
    """Versions only rise, and a writer reports each one that it has committed. So an older one is lost or removed."""
    rng = random.Random(0)
    with KnowledgeBase(location) as reader:
        reader.sync([document(number, 0) for number in range(DOCUMENTS)], name="churn")
        for kill in range(1, kills + 1):
            with subprocess.Popen([sys.executable, __file__, location, str(kill)], stdout=subprocess.PIPE) as writer:
                committed = int(writer.stdout.readline())
                deadline = time.monotonic() + rng.uniform(0, 0.6)
                while time.monotonic() < deadline:
                    for _, text in found(reader.view([]), "section", "hybrid"):
                        assert "even" in text
                        assert int(text.split()[4]) >= committed
                assert writer.poll() is None
                writer.kill()
                committed = max([committed, *map(int, writer.stdout.readlines())])
            _assert_whole(location, committed)


def _assert_whole(location, committed):
    with KnowledgeBase(location) as kb:
        stored = [kb.get(doc_id) for doc_id in kb.ids()]
        assert {d.id for d in stored} | {"0"} == set(map(str, range(DOCUMENTS)))
        assert stored == [document(int(d.id), d.metadata["version"]) for d in stored]
        assert min(d.metadata["version"] for d in stored) >= committed
        assert found(kb, "section", "keyword") == {(d.id, part) for d in stored for part in d.text.split("\n\n")}
        assert kb.check() == []


if __name__ == "__main__":
    rng = random.Random(sys.argv[2])
    with KnowledgeBase(sys.argv[1]) as kb:
        for version in itertools.count(10_000 * int(sys.argv[2]), 2):
            kb.sync((document(number, version + rng.randrange(2)) for number in range(DOCUMENTS)), name="churn")
            print(version, flush=True)
            kb.remove(["0"])
            if rng.random() < 0.5:
                kb.reindex(chunk_tokens=rng.randrange(100, 200))
