"""Changes a knowledge base until it is killed. Every part of a document tells its version."""

import itertools
import random
import sys

from openbook import Document, KnowledgeBase

DOCUMENTS = 6


def document(number, version):
    parity = "odd" if version % 2 else "even"
    text = "\n\n".join(f"# Section {part}\nVersion {version} of {number} is {parity}." for part in range(3))
    return Document(str(number), text, metadata={"version": version}, allow=["hr"] if version % 2 else [])


if __name__ == "__main__":
    rng = random.Random(sys.argv[2])
    with KnowledgeBase(sys.argv[1]) as kb:
        kb.add(document(number, rng.randrange(1000)) for number in range(DOCUMENTS))
        print("writing", flush=True)
        for step in itertools.count(1):
            kb.remove(["0"])
            kb.add(document(number, rng.randrange(1000)) for number in {0, rng.randrange(DOCUMENTS)})
            if step % 2:
                kb.reindex(chunk_tokens=rng.randrange(100, 200))
