"""Takes words, with their boxes and fonts, from a PDFium text page.

Calls into PDFium cost more than all else, so only a word's first and last characters are measured.
"""

import ctypes
import math
import re
import struct
from collections import defaultdict
from collections.abc import Iterator

import pypdfium2
import pypdfium2.raw as pdfium

from openbook.formats.pdf.layout import CJK, RTL, Style, Word

_WORD = re.compile(r"[^\s\ufffe]+\ufffe?|\ufffe")  # PDFium puts U+FFFE for a hyphen and the line end after it
_JUNCTION = re.compile(r"[a-z)][A-Z\d£$€]")
_HAS_RTL = re.compile(f"[{RTL}]")
_HAS_CJK = re.compile(f"[{CJK}]")
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi(?!um)|cmbx|sfbx|[-.]bd?$", re.IGNORECASE)
_MONOSPACE = re.compile(rb"courier|mono(?!type)|consolas|menlo|monaco|cmtt|sftt|nimbusmon|typewriter", re.IGNORECASE)
_DOWNWARDS = 3
SLANTED = -1
"""The direction of text that runs neither along the page nor across it."""
_MOST_SKEW = 0.12  # quarter turns; the text layer of a crooked scan stays within it

_Box = tuple[float, float, float, float]

# The two calls made for every word, bound again to take plain addresses and keep the GIL, which is far quicker.
_ADDRESS, _INT = ctypes.c_void_p, ctypes.c_int
_get_box = ctypes.cast(pdfium.FPDFText_GetLooseCharBox, ctypes.PYFUNCTYPE(_INT, _ADDRESS, _INT, _ADDRESS))
_get_object = ctypes.cast(pdfium.FPDFText_GetTextObject, ctypes.PYFUNCTYPE(_ADDRESS, _ADDRESS, _INT))
_unpack_rect = struct.Struct("4f").unpack


def words_by_direction(glyphs: "Glyphs") -> dict[int, list[Word]]:
    """Words in drawing order, keyed by how many quarter turns anticlockwise their text is rotated, or by SLANTED."""
    words = defaultdict(list)
    placed = glyphs.one_by_one() if _HAS_RTL.search(glyphs.text) else glyphs.words()
    for turns, word in placed:
        words[turns].append(word)
    return words


def upright(left: float, bottom: float, right: float, top: float, turns: int) -> _Box:
    """A box in PDF coordinates as left, right, top and bottom, to someone who has turned the page to suit."""
    if turns <= 0:
        return left, right, -top, -bottom
    if turns == 1:
        return bottom, top, left, right
    if turns == 2:
        return -right, -left, bottom, top
    return -top, -bottom, -right, -left


def _is_vertical(word: str, first: _Box, last: _Box) -> bool:
    """Whether a word is vertical Chinese or Japanese, whose stacked glyphs read like a line turned clockwise."""
    return first[0] < last[1] and last[0] < first[1] and _HAS_CJK.match(word) is not None


class Glyphs:
    """The characters of one page."""

    def __init__(self, text_page: pypdfium2.PdfTextPage) -> None:
        self._page = text_page.raw
        self._page_address = ctypes.cast(self._page, _ADDRESS).value
        self._rect = pdfium.FS_RECTF()
        self._rect_address = ctypes.addressof(self._rect)
        self._matrix = pdfium.FS_MATRIX()
        self._name = ctypes.create_string_buffer(256)
        self._objects: dict[int, tuple[Style, int]] = {}
        self._fonts: dict[bytes, tuple[bool, bool]] = {}
        count = text_page.count_chars()
        self.text: str = text_page.get_text_range() if count else ""
        if len(self.text) != count:  # some characters were left out or paired, so offsets would not be indices
            codes = (pdfium.FPDFText_GetUnicode(self._page, index) for index in range(count))
            self.text = "".join(chr(min(code, 0x10FFFF)) for code in codes).replace("\x02", "\ufffe")

    def words(self) -> Iterator[tuple[int, Word]]:
        text = self.text
        for match in _WORD.finditer(text):
            (start, end), word = match.span(), match[0]
            drawn_by = _get_object(self._page_address, start)
            style, turns = self._objects.get(drawn_by) or self._style(start)
            first, last = self._box(start, turns), self._box(end - 1, turns)
            if turns == 0 and last[2] - first[2] > style.size / 2 and _is_vertical(word, first, last):
                turns = _DOWNWARDS
                first, last = self._box(start, turns), self._box(end - 1, turns)
            spaced = text[start - 1] not in "\r\n"
            if "\u00ad" in word:
                yield from ((turns, letter) for letter in self._without_unseen_hyphens(start, end, spaced))
                continue
            is_plain = word.isalpha() and (word.islower() or word.istitle()) and -1 < first[3] - last[3] < 1
            if not is_plain and turns != _DOWNWARDS and drawn_by != self._object(end - 1):
                yield from self._pieces(start, end, spaced)
                continue
            whole = Word(word, first[0], last[1], first[2], first[3], style, spaced, start)
            is_level = first[2] < last[3] and last[2] < first[3]
            if turns == SLANTED or (is_level and 0 <= last[0] - first[0] <= 1.2 * style.size * (end - start)):
                yield turns, whole
            else:  # PDFium ran together characters from different parts of the page
                yield from ((turns, letter) for letter in self.letters(whole, turns))

    def letters(self, word: Word, turns: int) -> Iterator[Word]:
        """Each character of a word, with its own box."""
        for index, letter in enumerate(word.text, word.index):
            yield Word(letter, *self._box(index, turns), word.style, word.spaced and index == word.index, index)

    def is_pale(self, word: Word) -> bool:
        """Whether it is drawn in a light or see-through colour. White is not one: it stands out on a dark ground."""
        *shades, opacity = channels = [ctypes.c_uint() for _ in "RGBA"]
        if not pdfium.FPDFText_GetFillColor(self._page, word.index, *channels):
            return False
        return opacity.value < 160 or 450 < sum(shade.value for shade in shades) < 750

    def _without_unseen_hyphens(self, start: int, end: int, spaced: bool) -> Iterator[Word]:
        """A word's letters, but for the soft hyphens that take no room. Some fonts give every hyphen as a soft one."""
        style, turns = self._style(start)
        for letter in self.letters(Word(self.text[start:end], 0, 0, 0, 0, style, spaced, start), turns):
            if letter.text != "\u00ad" or letter.right - letter.left > 0.1 * style.size or letter.index == end - 1:
                yield letter

    def _pieces(self, start: int, end: int, spaced: bool) -> Iterator[tuple[int, Word]]:
        """Cuts a word that several objects draw where its size or place jumps: at a raised mark, or the next cell."""
        piece: Word | None = None
        piece_turns = 0
        for index in range(start, end):
            style, turns = self._style(index)
            left, right, top, bottom = self._box(index, turns)
            if piece and (turns, style.size) == (piece_turns, piece.style.size) and not self._may_open_cell(index):
                is_next = abs(left - piece.right) < 0.3 * style.size or right == piece.right  # a ligature has one box
                if turns == SLANTED or (is_next and abs(bottom - piece.bottom) < 0.2 * style.size):
                    piece.text += self.text[index]
                    piece.right = right
                    continue
            if piece:
                yield piece_turns, piece
            piece = Word(self.text[index], left, right, top, bottom, style, spaced and index == start, index)
            piece_turns = turns
        if piece:
            yield piece_turns, piece

    def one_by_one(self) -> Iterator[tuple[int, Word]]:
        """Each glyph as a word. PDFium misplaces the words and spaces of right-to-left text, but not its glyphs."""
        for index, character in enumerate(self.text):
            style, turns = self._style(index)
            glyph = Word(character, *self._box(index, turns), style, spaced=False, index=index)
            if glyph.left < glyph.right or not character.isspace():  # a space with no width is PDFium's guess
                yield turns, glyph

    def _box(self, index: int, turns: int) -> _Box:
        _get_box(self._page_address, index, self._rect_address)
        left, top, right, bottom = _unpack_rect(self._rect)
        return upright(left, bottom, right, top, turns) if turns else (left, right, -top, -bottom)

    def _may_open_cell(self, index: int) -> bool:
        """Whether another object starts here, with a figure or a capital right after a small letter."""
        return _JUNCTION.match(self.text, index - 1) is not None and self._object(index - 1) != self._object(index)

    def _object(self, index: int) -> int:
        address: int = _get_object(self._page_address, index)
        return address

    def _style(self, index: int) -> tuple[Style, int]:
        """The style and direction of the text object that draws this character."""
        address = _get_object(self._page_address, index)
        if address not in self._objects:
            matrix = self._matrix
            pdfium.FPDFText_GetMatrix(self._page, index, matrix)
            size = abs(pdfium.FPDFText_GetFontSize(self._page, index)) * math.hypot(matrix.c, matrix.d)
            angle = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
            turns = round(angle) % 4 if abs(angle - round(angle)) < _MOST_SKEW else SLANTED
            if size < 2:  # bitmap fonts keep their scale to themselves
                _, _, top, bottom = self._box(index, turns)
                size = max(bottom - top, size, 1)
            self._objects[address] = Style(round(size * 2) / 2, *self._font(index)), turns
        return self._objects[address]

    def _font(self, index: int) -> tuple[bool, bool]:
        """Whether it is bold, and whether it is monospace. Names are more reliable than weights and flags."""
        font = pdfium.FPDFTextObj_GetFont(pdfium.FPDFText_GetTextObject(self._page, index))
        address = bytes(font)
        if address not in self._fonts:
            self._name.value = b""
            pdfium.FPDFFont_GetBaseFontName(font, self._name, len(self._name))
            name = self._name.value
            bold = bool(_BOLD.search(name)) or pdfium.FPDFFont_GetWeight(font) == 700
            self._fonts[address] = bold, bool(_MONOSPACE.search(name))
        return self._fonts[address]
