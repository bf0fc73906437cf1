import io

import pytest
from webvtt import Caption, WebVTT

from openbook.errors import ReadError


def captions(texts, kind="vtt"):
    """A caption for each text, four seconds long."""
    times = [f"01:{4 * n // 60:02}:{4 * n % 60:02}.000" for n in range(len(texts) + 1)]
    cues = [Caption(times[n], times[n + 1], text.split("\n"), f"cue-{n}") for n, text in enumerate(texts)]
    WebVTT(captions=cues).write(file := io.StringIO(), format=kind)
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        ("vtt", ["<v Nia Holt>We move</v>", "<v Nia Holt>in <b>May</b>.</v>", "<v.loud Sam Orr>Fish &amp; chips."]),
        ("vtt", ["Nia Holt: We move", "Nia Holt: in May.", "Sam Orr: Fish & chips."]),
        ("srt", ["[Nia Holt]: We\nmove", "in May.", ">> Sam Orr: Fish & chips."]),
        ("vtt", ["Nia Holt: We move", "We move\nin<01:00:05.000><c> May.</c>", "Sam Orr: Fish & chips."]),
    ],
)
def test_each_speakers_sentences_with_their_time(read_as, kind, texts):
    document = read_as(f"a.{kind}", captions(texts, kind))
    assert document.text == "Nia Holt (01:00:00): We move in May.\n\nSam Orr (01:00:08): Fish & chips."
    assert not document.warnings


@pytest.mark.parametrize("kind", ["vtt", "srt"])
@pytest.mark.parametrize("line_end", [" \n", "\t\r\n", "\r"])
def test_what_ends_a_line_does_not_matter(read_as, kind, line_end):
    document = read_as(f"a.{kind}", captions(["We move", "in May."], kind).replace("\n", line_end))
    assert (document.text, document.warnings) == ("(01:00:00): We move in May.", [])


def test_words_before_a_colon_are_not_always_a_name(read_as):
    assert read_as("a.vtt", captions(["The plan is this: we move."])).text == "(01:00:00): The plan is this: we move."


def test_a_long_turn_is_cut_between_sentences(read_as):
    texts = [text for n in range(20) for text in (f"<v Nia>Point {n} of the plan is", "that we move the stock.")]
    paragraphs = read_as("a.vtt", captions(texts)).text.split("\n\n")
    assert len(paragraphs) > 1
    assert all(text.startswith("Nia (01:0") and text.endswith("stock.") for text in paragraphs)


def test_bad_captions_are_reported(read_as):
    document = read_as("a.vtt", captions(["Kept."]) + "\n1:2 --> soon\nLost.\n")
    assert (document.text, document.warnings[0][:9]) == ("(01:00:00): Kept.", "1 caption")
    with pytest.raises(ReadError, match="neither WebVTT nor SubRip"):
        read_as("a.srt", "Just words.")
