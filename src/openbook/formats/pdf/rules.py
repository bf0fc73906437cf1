"""Finds the straight lines and the small shapes that a page draws."""

import ctypes
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from openbook.formats.pdf.layout import Rule, Rules
from openbook.formats.pdf.words import upright

Area = tuple[float, float, float, float]
"""Left, bottom, right and top, in PDF coordinates."""
_Points = list[tuple[float, float]]

_THICKEST = 2.5
_SHORTEST = 3.0
_LARGEST_SHAPE = 24
# Past these it is a drawing, whose lines say nothing about the text.
_MOST_SEGMENTS = 400
_MOST_PATHS = 5000
_DEEPEST_FORM = 8


class Shape(NamedTuple):
    area: Area
    is_empty_frame: bool
    """Whether it is the outline of a rectangle, with no colour in it."""


class Drawing(NamedTuple):
    lines: list[Area]
    """Whether they are stroked, or are thin filled boxes."""
    shapes: list[Shape]


def drawing_of(page: pypdfium2.PdfPage) -> Drawing:
    objects = (pdfium.FPDFPage_GetObject(page.raw, index) for index in range(pdfium.FPDFPage_CountObjects(page.raw)))
    paths = list(islice(_paths(objects, pypdfium2.PdfMatrix(), 0), _MOST_PATHS + 1))
    drawing = Drawing([], [])
    for path, matrix in paths if len(paths) <= _MOST_PATHS else ():
        _add(path, matrix, drawing)
    return drawing


def rules_of(lines: Iterable[Area], turns: int) -> Rules:
    """The lines as they lie for text that runs in this direction."""
    across, down = [], []
    for line in lines:
        left, right, top, bottom = upright(*line, turns)
        if right - left > bottom - top:
            across.append(Rule((top + bottom) / 2, left, right))
        else:
            down.append(Rule((left + right) / 2, top, bottom))
    return Rules(sorted(across), sorted(down))


def _paths(objects: Iterable[Any], outer: pypdfium2.PdfMatrix, depth: int) -> Iterator[tuple[Any, pypdfium2.PdfMatrix]]:
    """Each path, with the matrix that puts its points on the page."""
    for drawn in objects:
        kind = pdfium.FPDFPageObj_GetType(drawn)
        if kind not in (pdfium.FPDF_PAGEOBJ_PATH, pdfium.FPDF_PAGEOBJ_FORM):
            continue
        own = pdfium.FS_MATRIX()
        pdfium.FPDFPageObj_GetMatrix(drawn, own)
        matrix = pypdfium2.PdfMatrix.from_raw(own).multiply(outer)
        if kind == pdfium.FPDF_PAGEOBJ_PATH:
            yield drawn, matrix
        elif depth < _DEEPEST_FORM:
            count = pdfium.FPDFFormObj_CountObjects(drawn)
            yield from _paths((pdfium.FPDFFormObj_GetObject(drawn, index) for index in range(count)), matrix, depth + 1)


def _add(path: Any, matrix: pypdfium2.PdfMatrix, drawing: Drawing) -> None:
    fill, is_stroked = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, fill, is_stroked)
    parts, has_curves = _parts(path, matrix)
    for points in parts:
        edges = [_area(edge) for edge in pairwise(points)]
        area = _area(points)
        if max(_sides(area)) <= _LARGEST_SHAPE and (fill.value or is_stroked.value):
            is_frame = len(edges) in (3, 4) and not has_curves and all(min(_sides(edge)) < 0.5 for edge in edges)
            is_empty = is_frame and bool(is_stroked.value) and (not fill.value or _is_white(path))
            if is_empty or not (is_frame and _is_white(path)):
                drawing.shapes.append(Shape(area, is_empty))
        if not has_curves:
            drawing.lines.extend(filter(_is_line, edges if is_stroked.value else [area] * bool(fill.value)))


def _parts(path: Any, matrix: pypdfium2.PdfMatrix) -> tuple[list[_Points], bool]:
    """The points of each part of a path, and whether it has curves."""
    count = pdfium.FPDFPath_CountSegments(path)
    parts: list[_Points] = []
    has_curves = False
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(count if count <= _MOST_SEGMENTS else 0):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        kind = pdfium.FPDFPathSegment_GetType(segment)
        has_curves |= kind == pdfium.FPDF_SEGMENT_BEZIERTO
        if kind == pdfium.FPDF_SEGMENT_MOVETO or not parts:
            parts.append([])
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        parts[-1].append(matrix.on_point(x.value, y.value))
    return parts, has_curves


def _is_white(path: Any) -> bool:
    *shades, _ = channels = [ctypes.c_uint() for _ in "RGBA"]
    pdfium.FPDFPageObj_GetFillColor(path, *channels)
    return min(shade.value for shade in shades) > 240


def _area(points: Iterable[tuple[float, float]]) -> Area:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _sides(area: Area) -> tuple[float, float]:
    return area[2] - area[0], area[3] - area[1]


def _is_line(area: Area) -> bool:
    return min(_sides(area)) <= _THICKEST and max(_sides(area)) >= _SHORTEST
