"""What a parser is given beside a file's bytes. Each field but the first two is a setting of the same name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    password: str | None = None
    defers_ocr: bool = False
    ocr: str = "auto"
    """The engine: auto, tesseract, rapidocr or none."""
    ocr_language: str = "eng"
    max_file_mb: float = 500
    max_unpacked_mb: float = 2000
    max_pages: int = 20_000
    max_cells: int = 10_000_000
    max_pixels: int = 200_000_000
    max_nesting: int = 1000
