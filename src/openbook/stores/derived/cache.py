"""Where the derived indexes go if a knowledge base has no folder that they may be written to."""

from pathlib import Path

from platformdirs import user_cache_path

from openbook.stores.derived.follower import ReadSnapshot
from openbook.stores.derived.searcher import translate_index_errors


class IndexCache:
    """One knowledge base's folder under `cache_folder`, or else in the user's cache."""

    def __init__(self, cache_folder: str | None, read: ReadSnapshot) -> None:
        self._root = Path(cache_folder).expanduser() if cache_folder else user_cache_path("openbook", appauthor=False)
        self._read = read
        self._folder: Path | None = None

    def folder(self) -> Path:
        """The folder, made on first use."""
        if self._folder is None:
            with self._read() as snapshot:
                self._folder = self._root / snapshot.identity()
        with translate_index_errors():
            self._folder.mkdir(0o700, parents=True, exist_ok=True)  # it holds the documents' words
        return self._folder
