"""Reads WebVTT and SubRip captions as a transcript: each speaker's sentences, with the time at which they start."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import unescape

import webvtt
from webvtt.errors import MalformedFileError

from openbook.core.decoding import decode
from openbook.errors import ReadError
from openbook.formats.content import Content
from openbook.formats.options import ReadOptions

_VOICE = re.compile(r"<v(?:\.[\w-]+)*\s+([^<>]+)>")
_TAG = re.compile(r"<rt>[^<>]*</rt>|</?[a-zA-Z\d][^<>]{0,200}>|\{\\[^{}]{0,100}\}")
_NAMED = re.compile(r"(?:>>|-)? ?(?:\[(?P<bracketed>[^\[\]]{1,40})\]:|(?P<name>[^\W\d][^:!?]{0,40}):) ")
_NEW_SPEAKER = re.compile(r"(?:>>|-) ")
_TIMES = re.compile(r"^[ \t]*\d[\d:.,]*+[ \t]*-->", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?。！？…][\"'”’)]?$")
# A long turn is cut into paragraphs, each with its time: at a sentence's end, or anywhere if it has no punctuation.
_LONG_TURN, _LONGEST_TURN = 400, 900
_PAUSE_SECONDS = 10


@dataclass
class _Turn:
    speaker: str
    start: int
    end: int
    lines: list[str]
    length: int = 0


def parse(data: bytes, options: ReadOptions) -> Content:
    source, warnings = decode(data)
    source = "\n".join(line.rstrip() for line in source.lstrip().splitlines())
    if not source:
        return Content("")
    try:
        captions = webvtt.from_buffer(io.StringIO(source), "vtt" if source.startswith("WEBVTT") else "srt").captions
    except MalformedFileError as error:
        raise ReadError("starts as neither WebVTT nor SubRip does. Export it again, or name it .txt.") from error
    if (lost := len(_TIMES.findall(source)) - len(captions)) > 0:
        warnings.append(f"{lost} caption(s) are empty or have times that are not valid, and were not read.")
    return Content("\n\n".join(map(_paragraph, _turns(captions))), warnings=warnings)


def _turns(captions: list[webvtt.Caption]) -> list[_Turn]:
    turns: list[_Turn] = []
    shown = ""
    for caption in captions:
        start, end = caption.start_in_seconds, caption.end_in_seconds
        lines = list(_lines(caption))
        # Live captions scroll, so that each starts with the line that the one before ended with.
        is_scrolled = bool(turns and lines) and lines[0] == (None, shown) and start <= turns[-1].end
        for speaker, text in lines[is_scrolled:]:
            last = turns[-1] if turns else None
            name = last.speaker if speaker is None and last else speaker or ""
            if last is None or speaker == "" or name != last.speaker or _is_over(last, start):
                turns.append(last := _Turn(name, start, end, []))
            last.lines.append(text)
            last.length += len(text)
            last.end, shown = end, text
    return turns


def _lines(caption: webvtt.Caption) -> Iterator[tuple[str | None, str]]:
    """Each line with its speaker: None if that is still the same one, and "" for a new one who is not named."""
    for line in caption.lines:
        parts = _VOICE.split(line)
        for voice, marked in zip([None, *parts[1::2]], parts[::2], strict=True):
            text = " ".join(unescape(_TAG.sub("", marked)).split())
            named = _NAMED.match(text)
            if voice and text:
                yield " ".join(unescape(voice).split()), text
            elif named and (named["bracketed"] or _is_name(named["name"])):
                yield named["bracketed"] or named["name"], text[named.end() :]
            elif mark := _NEW_SPEAKER.match(text):
                yield "", text[mark.end() :]
            elif text:
                yield None, text


def _is_name(words: str) -> bool:
    first, *rest = re.sub(r"\(.*\)", "", words).split() or [""]
    return len(rest) < 4 and not first[:1].islower() and not "".join(rest[-1:])[:1].islower()


def _is_over(turn: _Turn, now: int) -> bool:
    if _SENTENCE_END.search(turn.lines[-1][-2:]):
        return turn.length > _LONG_TURN or now - turn.end > _PAUSE_SECONDS
    return turn.length > _LONGEST_TURN


def _paragraph(turn: _Turn) -> str:
    minutes, seconds = divmod(turn.start, 60)
    time = f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return f"{turn.speaker} ({time}): {' '.join(turn.lines)}".lstrip()
