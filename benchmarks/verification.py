"""How long a three-sentence answer takes to verify against five passages of the example handbook.

Usage: python benchmarks/verification.py
"""

import tempfile
import time
from pathlib import Path
from statistics import median

from openbook import KnowledgeBase

QUESTION = "How much annual leave do I get?"
ANSWER = (
    "Full-time employees receive 25 days of paid leave each year. Up to five unused days can be moved into the next "
    "year. Any others are paid out as a bonus in December."
)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, KnowledgeBase(folder) as kb:
        kb.sync(Path(__file__).parents[1] / "examples" / "handbook")
        passages, seconds = kb.search(QUESTION), []
        for _ in range(6):
            started = time.perf_counter()
            check = kb.verify(ANSWER, passages, QUESTION)
            seconds.append(time.perf_counter() - started)
    print(f"{median(seconds[1:]):.2f} s once the model is loaded:", [claim.supported for claim in check.claims])


if __name__ == "__main__":
    main()
