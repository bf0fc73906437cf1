"""Rewrites the runs of a DOCX part whose meaning anydoc would lose: raised text, ruby, and the fields of a form."""

import re
from collections.abc import Mapping

from openbook.formats.markup import tick_box
from openbook.formats.office.wordfiles.comments import comment_mark
from openbook.formats.raised import LEVEL, LOWER, RAISE

POSITIONS = {"superscript": RAISE, "subscript": LOWER}

_FORMATTED_TEXT = re.compile(
    rb"<w:rPr>(?P<format>(?:[^<]++|<(?!/?w:rPr[>C]))*+)(?:<w:rPrChange\b.{0,5000}?</w:rPrChange>)?\s*</w:rPr>"
    rb"\s*(?:<w:lastRenderedPageBreak/>\s*)?<w:t(?: [^<>]*)?>(?P<text>[^<]++)",
    re.DOTALL,
)
_RUBY = re.compile(rb"<w:ruby>.{0,20000}?<w:rubyBase>(.*?)(?:</w:rubyBase>\s*</w:ruby>|\Z)", re.DOTALL)
_FIELD = re.compile(rb"<w:fldChar\b[^<>]*(?<!/)>(.*?)(?:</w:fldChar>|\Z)", re.DOTALL)
_SYMBOL = re.compile(rb'<w:sym\b[^<>]*"Wingdings(?: 2)?"[^<>]*/>')
_PROMPT = re.compile(
    rb"(<w:showingPlcHdr/>.*?(?:<w:sdtContent>|\Z))(.*?(?:</w:sdtContent>|\Z))",
    re.DOTALL,
)
_COMMENT_END = re.compile(rb'<w:comment(RangeStart|Reference)\b[^<>]*?w:id="(\d+)"[^<>]*/>')
_TEXT = re.compile(rb"<w:t(?: [^<>]*)?>([^<]*)</w:t>")
_TICKED_BY_SYMBOL = {
    **dict.fromkeys([(b"Wingdings", code) for code in (b"FE", b"FD", b"78")], True),
    **dict.fromkeys([(b"Wingdings", code) for code in (b"A8", b"6F", b"71")], False),
    **dict.fromkeys([(b"Wingdings 2", code) for code in (b"52", b"53", b"54")], True),
    (b"Wingdings 2", b"A3"): False,
}
_OFF = (b"0", b"false", b"off")


def rewritten(xml: bytes, style_positions: Mapping[bytes, str]) -> bytes:
    """`style_positions` has the character styles that raise or lower their text."""

    def placed(run: re.Match[bytes]) -> bytes:
        position = _value(b"vertAlign", run["format"])
        mark = (
            POSITIONS.get(position.decode())
            if position
            else style_positions.get(_value(b"rStyle", run["format"]) or b"")
        )
        return run[0][: -len(run["text"])] + mark.encode() + run["text"] + LEVEL.encode() if mark else run[0]

    if b"<w:vertAlign" in xml or any(style in xml for style in style_positions):
        xml = _FORMATTED_TEXT.sub(placed, xml)
    xml = _RUBY.sub(lambda ruby: _text(b"".join(_TEXT.findall(ruby[1]))), xml)
    xml = _FIELD.sub(lambda field: _state(field[1]) + field[0], xml)
    xml = _SYMBOL.sub(_box_for_symbol, xml)
    xml = _PROMPT.sub(_without_prompt, xml)
    return _COMMENT_END.sub(_marked_comment, xml)


def _state(field: bytes) -> bytes:
    """What a legacy tick box or drop-down shows. Word keeps that in the field's settings, and not as text."""
    if b"<w:checkBox" in field:
        state = _value(b"checked", field) or _value(b"default", field) or b"0"
        return _text(f" {tick_box(state not in _OFF)} ".encode())
    entries = re.findall(rb'<w:listEntry w:val="([^"]*)"', field)
    chosen = _value(b"result", field) or _value(b"default", field) or b"0"
    return _text(entries[int(chosen)]) if chosen.isdigit() and int(chosen) < len(entries) else b""


def _box_for_symbol(symbol: re.Match[bytes]) -> bytes:
    font, code = (re.search(rb'w:%s="([^"]*)"' % name, symbol[0]) for name in (b"font", b"char"))
    is_ticked = _TICKED_BY_SYMBOL.get((font[1], code[1][-2:].upper())) if font and code else None
    return symbol[0] if is_ticked is None else _text(f"{tick_box(is_ticked)} ".encode())


def _without_prompt(control: re.Match[bytes]) -> bytes:
    """Empties a drop-down in which nothing is chosen, and which shows "Choose an item"."""
    is_list = b"<w:dropDownList" in control[1] or b"<w:comboBox" in control[1]
    return control[1] + _TEXT.sub(b"", control[2]) if is_list else control[0]


def _marked_comment(end: re.Match[bytes]) -> bytes:
    mark = _text(comment_mark(end[2].decode()))
    return b"<w:r>%s</w:r>" % mark if end[1] == b"RangeStart" else mark


def _value(name: bytes, xml: bytes) -> bytes | None:
    """The value of the first element of this name. One that states none is switched on."""
    found = re.search(rb'<w:%s\b(?:[^<>]*?w:val="([^"]*)")?' % name, xml)
    return found and (found[1] or b"1")


def _text(xml: bytes) -> bytes:
    return b'<w:t xml:space="preserve">%s</w:t>' % xml
