"""Answers mentions and direct messages, each in its thread."""

import logging
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler
from slack_sdk.socket_mode import SocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.socket_mode.response import SocketModeResponse

from openbook.activity.usage import record_question
from openbook.api.backend import Backend
from openbook.errors import InputError, OpenbookError, StoreError
from openbook.integrations.slack.mrkdwn import message_for, question_in
from openbook.types import Message

log = logging.getLogger("openbook.slack")
_BOTH_TOKENS = "SLACK_BOT_TOKEN and SLACK_APP_TOKEN"
_REMEMBERED = 1000
_MESSAGES_OF_HISTORY = 20
_SHARED_OUTSIDE = "People outside your organisation can read this channel, so I don't answer here."
_NO_QUESTION = "Ask me a question about the documents."
_FAILED = "I could not answer that just now. Try again, and tell your administrator if it goes on."


class Bot:
    """Everyone in a channel reads its answers, so a view is the channel's, and never the asker's."""

    def __init__(self, kb: Backend) -> None:
        self._kb, self._settings = kb, kb.settings()
        self._lock = threading.Lock()
        self._seen: OrderedDict[tuple[str, str], None] = OrderedDict()
        self._threads: OrderedDict[tuple[str, str], list[Message]] = OrderedDict()

    def run(self, on_ready: Callable[[], None], stop: threading.Event) -> None:
        """Connect in socket mode, and answer until `stop` is set."""
        bot_token, app_token = os.environ.get("SLACK_BOT_TOKEN"), os.environ.get("SLACK_APP_TOKEN")
        if not bot_token or not app_token:
            raise InputError(f"Set {_BOTH_TOKENS}. `openbook slack --manifest` prints the app to create.")
        web = WebClient(bot_token, os.environ.get("SLACK_API_URL", WebClient.BASE_URL))
        web.retry_handlers.append(RateLimitErrorRetryHandler(self._settings.retries))
        with closing(SocketModeClient(app_token, web_client=web, concurrency=self._settings.concurrency + 8)) as client:
            client.socket_mode_request_listeners.append(self._receive)
            try:
                web.auth_test()
                client.connect()
            except SlackApiError as error:
                raise InputError(f"Slack refused a token ({error.response['error']}). Check {_BOTH_TOKENS}.") from None
            on_ready()
            stop.wait()

    def _receive(self, client: Any, request: SocketModeRequest) -> None:
        client.send_socket_mode_response(SocketModeResponse(request.envelope_id))  # or Slack sends it again in 3 s
        event = request.payload.get("event", {}) if request.type == "events_api" else {}
        is_for_us = event.get("type") == "app_mention" or event.get("channel_type") == "im"
        is_from_a_person = "bot_id" not in event and event.get("subtype") in (None, "file_share", "thread_broadcast")
        if not is_for_us or not is_from_a_person or not self._is_new(event["channel"], event["ts"]):
            return
        channel, thread = event["channel"], event.get("thread_ts", event["ts"])
        text = self._reply(channel, thread, question_in(event.get("text", "")), request.payload)
        # A preview would have Slack fetch any address in a document.
        client.web_client.chat_postMessage(
            channel=channel, thread_ts=thread, text=text, unfurl_links=False, unfurl_media=False
        )

    def _reply(self, channel: str, thread: str, question: str, payload: dict[str, Any]) -> str:
        groups = (self._settings.slack_channels or {}).get(channel)
        if groups is None and payload.get("is_ext_shared_channel"):
            return _SHARED_OUTSIDE
        if not question:
            return _NO_QUESTION
        history, started = self._threads.get((channel, thread), []), time.monotonic()
        try:
            answer = self._kb.view(groups or []).ask(question, history=history)
        except OpenbookError as error:
            log.error("A question failed: %s", error)
            return _FAILED
        turn = [{"role": "user", "content": question}, {"role": "assistant", "content": answer.text}]
        self._remember(self._threads, (channel, thread), [*history, *turn][-_MESSAGES_OF_HISTORY:])
        with suppress(StoreError):
            keeps_text = self._settings.keep_questions_days > 0
            record_question(self._kb.store, question, answer, time.monotonic() - started, keeps_text=keeps_text)
        return message_for(answer)

    def _is_new(self, channel: str, timestamp: str) -> bool:
        """Whether a message comes for the first time. Slack sends one again if it missed the acknowledgement."""
        return self._remember(self._seen, (channel, timestamp), None)

    def _remember(self, memory: OrderedDict[tuple[str, str], Any], key: tuple[str, str], value: Any) -> bool:
        """Keep a value among the last ones. Returns whether its key is new."""
        with self._lock:
            is_new = key not in memory
            memory[key] = value
            memory.move_to_end(key)
            if len(memory) > _REMEMBERED:
                memory.popitem(last=False)
            return is_new
