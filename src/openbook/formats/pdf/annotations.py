"""Reads what lies on top of a page: the fields of a form, and readers' notes and strokes."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from openbook.formats.markup import note, tick_box
from openbook.formats.pdf.layout import Word, body_style
from openbook.formats.pdf.rules import Area
from openbook.formats.pdf.words import upright

_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_NO_TEXT = (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP, pdfium.FPDF_ANNOT_WATERMARK)
_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)
_PASSWORD_FIELD = 1 << 13


class Field(NamedTuple):
    text: str
    area: Area
    is_box: bool


class _Note(NamedTuple):
    text: str
    author: str
    areas: list[Area]
    """Where the words that it is about lie."""


@dataclass
class Annotations:
    fields: list[Field] = field(default_factory=list)
    notes: list[_Note] = field(default_factory=list)
    strikes: list[Area] = field(default_factory=list)
    must_be_drawn: bool = False
    """Whether some have text that only their appearance holds, as a stamp or a formatted amount does."""

    def with_fields(self, words: list[Word], turns: int) -> list[Word]:
        """The words, with each field's value among them, where it would be drawn."""
        if not self.fields or not words:
            return words
        style = body_style(words)
        ahead_of: dict[int, list[Word]] = {}
        for text, area, is_box in self.fields:
            left, right, top, bottom = upright(*area, turns)
            middle = min((top + bottom) / 2, top + style.size)
            right = right if is_box else min(right, left + 0.5 * style.size * len(text))
            value = Word(text, left + 1, right, middle - 0.55 * style.size, middle + 0.55 * style.size, style, True)
            ahead_of.setdefault(_place(value, words, is_box=is_box), []).append(value)
        placed = []
        for number in range(len(words) + 1):
            placed += sorted(ahead_of.get(number, []), key=lambda word: (round(word.top), word.left))
            placed += words[number : number + 1]
        return placed

    def lone_values(self) -> list[str]:
        """The fields' values alone, for a page that has no words to place them among, such as a scan."""
        return [f"Form field: {text}" for text, _, _ in self.fields]

    def written_notes(self, words: list[Word], turns: int) -> list[str]:
        return [note(text, author, _words_in(areas, words, turns)) for text, author, areas in self.notes]


def annotations_of(page: pypdfium2.PdfPage, form: Any) -> Annotations:
    """Reads a page's annotations, and hides all but those that must be drawn, so that none is read twice."""
    found = Annotations()
    for index in range(pdfium.FPDFPage_GetAnnotCount(page.raw)):
        if not (annotation := pdfium.FPDFPage_GetAnnot(page.raw, index)):
            continue
        flags = pdfium.FPDFAnnot_GetFlags(annotation)
        if flags & _UNSEEN or _read(annotation, form, found):
            pdfium.FPDFAnnot_SetFlags(annotation, flags | pdfium.FPDF_ANNOT_FLAG_HIDDEN)
        else:
            found.must_be_drawn = True
        pdfium.FPDFPage_CloseAnnot(annotation)
    return found


def _read(annotation: Any, form: Any, found: Annotations) -> bool:
    """Adds what an annotation says. Returns False if only its appearance does."""
    kind = pdfium.FPDFAnnot_GetSubtype(annotation)
    if kind in _NO_TEXT:
        return True
    if kind == pdfium.FPDF_ANNOT_WIDGET:
        return _read_field(annotation, form, found)
    area, marked = _area(annotation), list(_marked_areas(annotation))
    if kind == pdfium.FPDF_ANNOT_STRIKEOUT:
        found.strikes += map(_middle_line, marked or [area])
    if text := _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents"):
        left, bottom, _, top = area
        label = [(left - 200, max(bottom, top - 20), left, top)]  # text is typed into a blank that follows its label
        author = _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"T")
        found.notes.append(_Note(text, author, label if kind == pdfium.FPDF_ANNOT_FREETEXT else marked))
    return bool(text) or kind not in (pdfium.FPDF_ANNOT_STAMP, pdfium.FPDF_ANNOT_FREETEXT)


def _read_field(widget: Any, form: Any, found: Annotations) -> bool:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind == pdfium.FPDF_FORMFIELD_PUSHBUTTON:
        return True
    if kind in _BOXES:
        state = _string(pdfium.FPDFAnnot_GetStringValue, widget, b"AS")
        text = tick_box(state not in ("", "Off") or bool(pdfium.FPDFAnnot_IsChecked(form, widget)))
    elif kind in _CHOICES:
        options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget))
        chosen = (option for option in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, option))
        text = ", ".join(_string(pdfium.FPDFAnnot_GetOptionLabel, form, widget, option) for option in chosen)
        text = text or _string(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)
    elif kind == pdfium.FPDF_FORMFIELD_TEXTFIELD and not _has_format(widget, form):
        is_secret = pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD_FIELD
        text = "" if is_secret else _string(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)
    else:
        return False
    if text:
        found.fields.append(Field(text, _area(widget), kind in _BOXES))
    return True


def _has_format(widget: Any, form: Any) -> bool:
    """Whether a script shows its value in another way, such as 0.05 as 5%."""
    script = _string(pdfium.FPDFAnnot_GetFormAdditionalActionJavaScript, form, widget, pdfium.FPDF_ANNOT_AACTION_FORMAT)
    return bool(script and _string(pdfium.FPDFAnnot_GetAP, widget, pdfium.FPDF_ANNOT_APPEARANCEMODE_NORMAL))


def _place(value: Word, words: list[Word], *, is_box: bool) -> int:
    """Returns the index at which a value goes, and moves it onto its label's line. A box moves up to its label."""
    middle = (value.top + value.bottom) / 2
    level = [number for number, word in enumerate(words) if word.top - 2 <= middle <= word.bottom + 2]
    if not level:
        return max((number + 1 for number, word in enumerate(words) if word.bottom < middle), default=0)
    nearest = min(level, key=lambda number: max(words[number].left - value.right, value.left - words[number].right))
    label = words[nearest]
    value.top, value.bottom = label.top, label.bottom
    if label.left < value.left:
        return nearest + 1
    if is_box and label.left - value.right < 2 * label.style.size:
        value.right = label.left - 0.3 * label.style.size
    return nearest


def _words_in(areas: list[Area], words: list[Word], turns: int) -> str:
    boxes = [upright(*area, turns) for area in areas]
    return " ".join(
        word.text
        for left, right, top, bottom in boxes
        for word in words
        if 2 * left <= word.left + word.right <= 2 * right and 2 * top <= word.top + word.bottom <= 2 * bottom
    ).strip("_ ")


def _area(annotation: Any) -> Area:
    rect = pdfium.FS_RECTF()
    pdfium.FPDFAnnot_GetRect(annotation, rect)
    (left, right), (bottom, top) = sorted((rect.left, rect.right)), sorted((rect.bottom, rect.top))
    return left, bottom, right, top


def _marked_areas(annotation: Any) -> Iterator[Area]:
    """The stretch of each line that is highlighted, underlined or struck out."""
    quad = pdfium.FS_QUADPOINTSF()
    for index in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
        if pdfium.FPDFAnnot_GetAttachmentPoints(annotation, index, quad):
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            yield min(xs), min(ys), max(xs), max(ys)


def _middle_line(area: Area) -> Area:
    left, bottom, right, top = area
    return left, (top + bottom) / 2, right, (top + bottom) / 2


def _string(get: Callable[..., int], *arguments: Any) -> str:
    """Calls one of PDFium's functions that fill a buffer with UTF-16, and gives the text on one line."""
    size = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), size)
    return " ".join(buffer.raw.decode("utf-16-le", "replace").rstrip("\0").split())
