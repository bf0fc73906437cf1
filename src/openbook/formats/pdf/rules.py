"""Finds the straight lines that a page draws."""

import ctypes
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from openbook.formats.pdf.layout import Rule, Rules
from openbook.formats.pdf.words import upright

Stroke = tuple[float, float, float, float]
"""The left, bottom, right and top of a line, in PDF coordinates."""

_THICKEST = 2.5
_SHORTEST = 3.0
# Past these it is a drawing, whose lines say nothing about the text.
_MOST_SEGMENTS = 400
_MOST_PATHS = 5000
_DEEPEST_FORM = 8


def strokes_of(page: pypdfium2.PdfPage) -> list[Stroke]:
    """The lines, whether they are stroked or are thin filled boxes."""
    objects = (pdfium.FPDFPage_GetObject(page.raw, index) for index in range(pdfium.FPDFPage_CountObjects(page.raw)))
    paths = list(_paths(objects, pypdfium2.PdfMatrix(), 0))
    if len(paths) > _MOST_PATHS:
        return []
    return [stroke for path, matrix in paths for stroke in _strokes(path, matrix)]


def rules_of(strokes: Iterable[Stroke], turns: int) -> Rules:
    """The lines as they lie for text that runs in this direction."""
    across, down = [], []
    for stroke in strokes:
        left, right, top, bottom = upright(*stroke, turns)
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


def _strokes(path: Any, matrix: pypdfium2.PdfMatrix) -> Iterator[Stroke]:
    fill, is_stroked = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, fill, is_stroked)
    for points in _polygons(path, matrix):
        for corners in pairwise(points) if is_stroked.value else [points] * bool(fill.value):
            xs, ys = zip(*corners, strict=True)
            thickness, length = sorted((max(xs) - min(xs), max(ys) - min(ys)))
            if thickness <= _THICKEST and length >= _SHORTEST:
                yield min(xs), min(ys), max(xs), max(ys)


def _polygons(path: Any, matrix: pypdfium2.PdfMatrix) -> list[list[tuple[float, float]]]:
    """The points of each part of a path. One that has curves is a shape or a letter, and gives none."""
    count = pdfium.FPDFPath_CountSegments(path)
    polygons: list[list[tuple[float, float]]] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(count if count <= _MOST_SEGMENTS else 0):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        kind = pdfium.FPDFPathSegment_GetType(segment)
        if kind == pdfium.FPDF_SEGMENT_BEZIERTO:
            return []
        if kind == pdfium.FPDF_SEGMENT_MOVETO or not polygons:
            polygons.append([])
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        polygons[-1].append(matrix.on_point(x.value, y.value))
    return polygons
