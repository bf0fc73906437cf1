"""Kills writers at random moments of sync, remove and reindex, with a reader running. A fault is an AssertionError.

Usage: python -m benchmarks.kills NEW_FOLDER_OR_URL KILLS
"""

import sys

from tests.stores.churn import kill_writers

if __name__ == "__main__":
    kill_writers(sys.argv[1], int(sys.argv[2]))
    print(f"{sys.argv[2]} kills: no torn or lost document, and no removed or forbidden text")
