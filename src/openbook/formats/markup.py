"""The pieces of Markdown that several parsers write or look for."""

import re
from collections.abc import Iterator, Sequence

from openbook.text.markdown import CAPITALS_LEVEL
from openbook.text.outline import Block, fenced_code, outline

STRUCK_OUT = "Text that is struck out was left out."
"""The warning for it. Marks around it would be lost in a quote of one of its sentences or figures."""

_HEADING = re.compile(r"^#{1,6}(?= )", re.MULTILINE)
_TITLE_WITHIN = 20_000  # characters from the start
_LONGEST_ANCHOR = 80
_BOXES = re.compile("([☐☑☒🗹🗷]) ?")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")


def pipe_table(rows: Sequence[Sequence[str]]) -> str:
    """A table whose first row is its header. Cells must hold no line ends."""
    width = max(map(len, rows))
    cells = [[*row, *[""] * (width - len(row))] for row in rows]
    cells.insert(1, ["---"] * width)
    return "\n".join(map(pipe_row, cells))


def pipe_row(cells: Sequence[str]) -> str:
    joined = " | ".join(cell.replace("|", r"\|") for cell in cells)
    return f"| {joined} |"


def fenced(code: str, language: str = "") -> str:
    """A code block, with a fence longer than any inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def escaped(paragraph: str) -> str:
    """Keeps prose that starts like a heading or a fence from being taken for one."""
    return re.sub(r"^(?=#{1,6} |```|~~~)", r"\\", paragraph, flags=re.MULTILINE)


def tick_box(is_ticked: bool) -> str:
    """A tick box or a radio button, with its state."""
    return "[x]" if is_ticked else "[ ]"


def with_tick_boxes(text: str) -> str:
    """Rewrites the characters that show a tick box, which models cannot tell apart."""
    return text if text.isascii() else _BOXES.sub(lambda box: f"{tick_box(box[1] != '☐')} ", text)


def note(text: str, author: str = "", anchor: str = "") -> str:
    """A reader's comment, as a paragraph that cannot be taken for the document's own words."""
    anchor, author = " ".join(anchor.split()), " ".join(author.split())
    if len(anchor) > _LONGEST_ANCHOR:
        anchor = f"{anchor[:_LONGEST_ANCHOR].rsplit(' ', 1)[0]} …"
    by, on = f" by {author}" if author else "", f" on “{anchor}”" if anchor else ""
    return f"Note{by}{on}: {' '.join(text.split())}"


def demoted(markdown: str, levels: int = 2) -> str:
    """Moves the headings down, so that they come under one that names the whole."""
    deeper = "#" * levels
    parts = prose_and_code(markdown)
    return "".join(_HEADING.sub(lambda marks: (deeper + marks[0])[:6], prose) + code for prose, code in parts)


def prose_and_code(text: str) -> Iterator[tuple[str, str]]:
    """Each stretch of prose, with the fenced code that follows it."""
    position = 0
    for start, end in fenced_code(text):
        yield text[position:start], text[start:end]
        position = end
    yield text[position:], ""


def first_heading(markdown: str) -> str:
    """The words of the first heading that is marked as one."""
    return _words(next(filter(_is_marked_heading, outline(markdown[:_TITLE_WITHIN])), None))


def opening_heading(text: str) -> str:
    """The heading that a text starts with, if it does."""
    block = next(outline(text[:_TITLE_WITHIN]), None)
    return _words(block) if block and _is_marked_heading(block) else ""


def _is_marked_heading(block: Block) -> bool:
    return block.kind == "heading" and block.level < CAPITALS_LEVEL


def _words(heading: Block | None) -> str:
    if heading is None:
        return ""
    words = re.sub(r"\s+\{#[^}]*\}$|!\[[^\[\]]*\]\([^()]*\)", "", heading.label)
    return re.sub(r"(\*{1,3}|`|\b__?)(.+?)\1", r"\2", _LINK.sub(r"\1", words)).strip()
