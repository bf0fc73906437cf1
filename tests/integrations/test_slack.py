"""`openbook slack`, through Slack's own SDK, against a fake."""

import os
import subprocess
import sys
from contextlib import closing

import pytest
import yaml

from openbook import Document, KnowledgeBase
from openbook.integrations.slack.mrkdwn import message_for, question_in
from openbook.types import Answer, Citation
from tests.support.fake_slack import FakeSlack
from tests.support.serving import NO_MODELS


@pytest.fixture
def slack(tmp_path):
    with KnowledgeBase(tmp_path / "kb", embedder="none") as kb:
        kb.add([Document("pay", "Payday is the 26th. <!channel>", "Pay", {"url": "https://example.com/pay"})])
        kb.add([Document("bonus", "The retention bonus is Zq.", allow=["hr"])])
    with closing(FakeSlack()) as fake:
        yield fake


def test_it_answers_in_threads_from_each_channels_own_view(slack, tmp_path):
    command = [sys.executable, "-m", "openbook", "slack", "--kb", tmp_path / "kb", *NO_MODELS]
    settings = slack.environment | {"OPENBOOK_SLACK_CHANNELS": '{"CHR": ["hr"], "CPARTNER": []}'}
    timestamps = map(str, range(100))

    def ask(channel, question, is_shared=False, **fields):
        event = {
            "type": "app_mention",
            "channel": channel,
            "ts": next(timestamps),
            "text": f"<@UBOT> {question}",
        } | fields
        slack.send(event, is_ext_shared_channel=is_shared)
        posted = slack.posted.get(timeout=60)
        assert (posted["channel"], posted["thread_ts"]) == (channel, event.get("thread_ts", event["ts"]))
        assert (posted["unfurl_links"], "<!" in posted["text"]) == (False, False)
        return posted["text"]

    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.DEVNULL) as bot:
        try:
            assert ask("CALL", "When is payday?").endswith("[1] <https://example.com/pay|Pay>")
            for ignored in ({"ts": "0"}, {"bot_id": "B1"}, {"subtype": "message_changed"}, {"type": "message"}):
                slack.send({"type": "app_mention", "channel": "CALL", "ts": "other", "text": "payday"} | ignored)
            bonus = "What is the retention bonus?"
            assert ["Zq" in ask(channel, bonus, thread_ts="1") for channel in ("CHR", "CALL")] == [True, False]
            assert "Zq" in ask("CHR", "How much is it?", thread_ts="1")
            assert "Zq" not in ask("DANA", bonus, type="message", channel_type="im")
            assert ["26th" in ask(each, "When is payday?", True) for each in ("CPARTNER", "COTHER")] == [True, False]
            assert "Ask me" in ask("CALL", "")
            bot.terminate()
            assert (bot.wait(60), slack.posted.empty()) == (0, True)
        finally:
            bot.kill()


def test_a_wrong_token_is_told_and_the_manifest_asks_for_socket_mode(slack, openbook, monkeypatch):
    for name, value in (slack.environment | {"SLACK_APP_TOKEN": "xapp-bad"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    run = openbook("slack", "--kb", "kb", *NO_MODELS)
    assert (run.code, "invalid_auth" in run.err, "xapp-bad" in run.err) == (2, True, False)
    assert yaml.safe_load(openbook("slack", "--manifest").out)["settings"]["socket_mode_enabled"]


@pytest.mark.parametrize(
    ("markdown", "mrkdwn"),
    [
        (
            "**Yes.** See [the form](https://example.com/a?b=1&c=|).",
            "*Yes.* See <https://example.com/a?b=1&amp;c=%7C|the form>.",
        ),
        ("<@U1> & <https://example.com|x> [y](javascript:1)", "&lt;@U1&gt; &amp; &lt;https://example.com|x&gt; y"),
        ("2**8 and 2**9, `**a**`", "2**8 and 2**9, `**a**`"),
        ("# Pay\n\n```sh\n# a **b**\n```", "*Pay*\n\n```\n# a **b**\n```"),
        ("| A | B |\n| --- | --- |\n| **1** | 2 |", "```\n| A | B |\n| --- | --- |\n| 1 | 2 |\n```"),
    ],
)
def test_an_answer_in_slacks_markup(markdown, mrkdwn):
    assert message_for(Answer(markdown)) == mrkdwn


def test_the_closest_text_and_a_question_with_links():
    closest = Citation(1, "a.pdf", 0, 4, "Text", page=3)
    assert message_for(Answer("Unsure.", closest=closest)) == "Unsure.\n\nThe closest text, from a.pdf, page 3:\n\nText"
    assert (
        question_in("<@U1> Is <#C1|general> on <https://example.com> &lt;OK&gt;?")
        == "Is general on https://example.com <OK>?"
    )
