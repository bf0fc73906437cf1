import json

import pytest

from openbook import OpenbookError
from openbook.api.models import Models
from openbook.config.settings import Settings
from openbook.models.local import LocalJudge, local_reader

MODEL = "google/flan-t5-base"
FILLER = "The canteen opens at noon and serves soup. " * 60
FLAN_CONFIG = {"model_type": "t5", "feed_forward_proj": "gated-gelu"}


@pytest.fixture(scope="module")
def reader():
    return local_reader(MODEL)


@pytest.mark.parametrize(
    ("text", "question", "expected"),
    [
        ("Staff get 25 days of paid leave each year.", "How many days of leave do staff get?", "25"),
        ("The head office (Rotterdam) has a gym.", "In which city is the head office?", "Rotterdam"),
        ("A locker costs £15, and a towel is free.", "How much does a locker cost?", "£15"),
        ("Towels are free, with a deposit (£20).", "How much is the deposit?", "£20"),
        ("The hall seats 1,200.", "How many people does the hall seat?", "1,200"),
        ("Mary Jones runs sales. Mary Okafor runs payroll. Mary Li runs IT.", "Who runs payroll?", "Mary Okafor"),
        ("Days off to move house are unpaid.", "Are days off to move house paid or unpaid?", "unpaid"),
        ("🙂 東京\n\n  The  chef is Zoë\nMüller.", "Who is the chef?", "Zoë\nMüller"),
        (FILLER + "The fire warden is Ana Silva.", "Who is the fire warden?", "Ana Silva"),
        ("The fire warden is Ana Silva. " + FILLER, "Who is the fire warden?", "Ana Silva"),
    ],
    ids=[
        "plain",
        "bracket",
        "comma in the last token",
        "currency",
        "number",
        "repeated start",
        "un-",
        "unknown signs",
        "late",
        "early",
    ],
)
def test_the_answer_is_an_exact_range_of_the_text(reader, text, question, expected):
    [answer] = reader.read(question, [text])
    assert text[answer.start : answer.end] == expected
    assert answer.margin > 0


def test_an_answer_may_be_longer_than_one_pass_checks(reader):
    motto = "we build things that last for the people who come after us"
    text = f'The motto is "{motto}". It dates from 1920.'
    [answer] = reader.read("What is the motto?", [text])
    assert text[answer.start : answer.end].strip('"') == motto


@pytest.mark.parametrize(
    "text", ["Dogs are welcome in the office.", "Study leave is unpaid.", "Some letters are unanswerable.", "", " \n"]
)
def test_a_text_with_no_answer_has_a_negative_margin_and_no_span(reader, text):
    [answer] = reader.read("Who is the fire warden?", [text])
    assert answer.margin < 0
    assert answer.start == answer.end


@pytest.mark.parametrize(
    "text", ["x", "?", "\u200b", "\u200b Ana", "\ud800 Ana", "東京" * 150, "a/" * 150, "</s> Ana"], ids=ascii
)
def test_an_odd_text_gets_a_range_within_it(reader, text):
    [answer] = reader.read("Who?", [text])
    assert 0 <= answer.start <= answer.end <= len(text)


def test_each_text_gets_one_answer_that_never_depends_on_its_batch(reader):
    texts = ["Lunch is at noon.", "", "Dogs are welcome."]
    assert reader.read("When is lunch?", texts) == [reader.read("When is lunch?", [text])[0] for text in texts]
    assert reader.read("When is lunch?", []) == []


def test_every_window_fits_however_long_the_question_is(reader):
    windows = reader.encoder.question_windows("why " * 600, "Be brief.", [FILLER], overlap=96)
    assert max(len(window.ids) for window in windows) == 512
    assert (windows[0].offsets[0][0], windows[-1].offsets[-1][1]) == (0, len(FILLER))


def test_reading_and_judging_share_one_loaded_model(reader):
    assert reader.encoder is LocalJudge(MODEL).encoder


@pytest.mark.parametrize(
    ("name", "can_judge"), [("nobody/Flan-T5-absent", True), (f"{MODEL}@main", True), ("nobody/roberta-absent", False)]
)
def test_a_hub_name_chooses_the_reader_with_no_download(name, can_judge):
    settings = Settings(reader=name)
    assert hasattr(Models(settings, {}).reader(settings), "judge") == can_judge


@pytest.mark.parametrize(
    ("name", "config", "can_judge"),
    [
        ("mine", FLAN_CONFIG, True),
        ("flan-t5", {"model_type": "roberta"}, False),
        ("flan-t5-squad2", {**FLAN_CONFIG, "architectures": ["T5ForQuestionAnswering"]}, False),
    ],
)
def test_a_folder_chooses_the_reader_by_its_config(tmp_path, name, config, can_judge):
    (tmp_path / name).mkdir()
    (tmp_path / name / "config.json").write_text(json.dumps(config))
    assert hasattr(local_reader(str(tmp_path / name)), "judge") == can_judge


def test_a_damaged_config_gets_a_clear_error(tmp_path):
    (tmp_path / "config.json").write_text("{")
    with pytest.raises(OpenbookError, match=r"config\.json .* is damaged"):
        local_reader(str(tmp_path))


def test_the_logits_along_a_reply_agree_with_float():
    model = local_reader("google/flan-t5-small").encoder
    text = (
        "Visitors sign in at the front desk, wear a badge at all times, stay with their host, "
        "and hand the badge back to the guard when they leave."
    )
    [window], [reply] = model.windows([f"Repeat this: {text}"]), model.tokenize([text])
    logits = model.decode(model.encode(window), reply.ids, [*reply.ids, model.end_id])
    assert logits.diagonal()[::6].tolist() == pytest.approx([2.51, 6.41, 0.48, 0.35, 7.47, 2.52], abs=0.6)
