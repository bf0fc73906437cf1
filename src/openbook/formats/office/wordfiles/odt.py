"""Rewrites an ODT file's frames, shapes, ruby and comments, which anydoc would drop or run into the sentence."""

import re
from html import escape

from openbook.formats.office.odf_styles import TextStyles
from openbook.formats.office.opening import OfficeFile
from openbook.formats.office.package import attributes, local, odf_text
from openbook.formats.office.wordfiles.comments import Comment, comment_mark
from openbook.formats.office.wordfiles.prepared import FIELDS_UNREAD, Prepared

_COMMENT = re.compile(rb"<office:annotation(?:\s[^<>]*)?(?<!/)>.*?(?:</office:annotation>|\Z)", re.DOTALL)
_GROUP = re.compile(rb"</?draw:(?:g|a)(?:\s[^<>]*)?>")
_SHAPE = re.compile(
    rb"<(?P<closes>/)?draw:(?P<name>frame|custom-shape|rect|ellipse|circle|polygon|caption)(?:\s[^<>]*)?(?<!/)>"
)
_COMMENT_END = re.compile(rb'<office:annotation-end office:name="([^"]*)"\s*/>')
_RUBY_TEXT = re.compile(rb"<text:ruby-text\b[^<>]*>[^<]*</text:ruby-text>")
_FIELD = re.compile(rb"<form:(?:checkbox|radio|listbox|combobox)\b|field\.FORM(?:CHECKBOX|DROPDOWN)")


def prepare(file: OfficeFile) -> Prepared:
    package, prepared = file.zip, Prepared(file)
    content = package.read("content.xml")
    if b"text-position" in content:
        content = TextStyles.of(package, "styles.xml", "content.xml").with_raised_marked(content)
    if _COMMENT.search(content):
        content = _with_comment_marks(content, prepared)
    if _FIELD.search(content):
        prepared.warnings.append(FIELDS_UNREAD)
    content = _SHAPE.sub(_as_frame_in_paragraph, _GROUP.sub(b"", _RUBY_TEXT.sub(b"", content)))
    prepared.edited_parts["content.xml"] = content
    pages = package.find("styles.xml", "master-page")
    prepared.margins = [odf_text(node) for page in pages for node in page.iter() if local(node.tag) == "p"]
    return prepared


def _with_comment_marks(content: bytes, prepared: Prepared) -> bytes:
    """Moves the comments into `prepared`, and leaves marks in their place."""
    for number, comment in enumerate(prepared.file.zip.find("content.xml", "annotation")):
        author = "".join(odf_text(child) for child in comment if local(child.tag) == "creator")
        text = " ".join(odf_text(child) for child in comment if local(child.tag) in ("p", "list"))
        prepared.comments[attributes(comment).get("name", str(number))] = Comment(text, author)
    keys = iter(prepared.comments)
    content = _COMMENT.sub(lambda _: comment_mark(escape(next(keys, ""))), content)
    return _COMMENT_END.sub(lambda end: comment_mark(end[1].decode(errors="replace")), content)


def _as_frame_in_paragraph(tag: re.Match[bytes]) -> bytes:
    is_frame = tag["name"] == b"frame"
    if tag["closes"]:
        return (tag[0] if is_frame else b"</draw:text-box></draw:frame>") + b"</text:p>"
    return b"<text:p>" + (tag[0] if is_frame else b"<draw:frame><draw:text-box>")
