"""The life of one streamed reply, whoever the provider is."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from openbook.core.records import CutShort
from openbook.models.providers.diagnosis import RequestError, is_refusal
from openbook.models.providers.hosted import HostedModel
from openbook.models.providers.options import Options
from openbook.models.providers.prices import Tokens
from openbook.models.providers.read_ahead import read_ahead
from openbook.models.providers.retries import retrying
from openbook.models.providers.sizes import cautious_tokens
from openbook.models.providers.thinking import without_thinking
from openbook.text.prompts import count_tokens
from openbook.text.words import estimate_tokens, well_formed
from openbook.types import Message, Usage

T = TypeVar("T")
Finish = Literal["complete", "cut", "blocked"]
Pieces = Generator[str, None, None]
REASONING_TOKENS = 4096


@dataclass
class Ending:
    """What an adapter learns of a reply besides its text."""

    finish: Finish | None = None
    tokens: Tokens | None = None


class HostedChat(HostedModel):
    """An LLM behind a provider's API. An adapter only has to make one request, in `_reply`."""

    def __init__(self, model: str, options: Options) -> None:
        super().__init__(model, options)
        self._refused_parameters: set[str] = set()
        self._has_reasoned = False
        self._window: int | None = None
        self._knows_window = False

    @abstractmethod
    def _reply(self, messages: Sequence[Message], max_tokens: int, ending: Ending) -> Pieces:
        """Make one request, yield its text, and fill in `ending`."""

    def _find_window(self) -> int | None:
        return self._pricing.listed_window()

    def _reasons(self) -> bool:
        """Whether the model is known to spend tokens on hidden reasoning, which count towards a reply's limit."""
        return self._has_reasoned

    def _reasoning_window(self) -> int | None:
        """How many tokens a prompt, the reasoning and the reply may take together."""
        return self.context_window

    @property
    def context_window(self) -> int | None:
        """How many tokens a prompt and its reply may take together, or None if that is not known."""
        if not self._knows_window:
            self._window, self._knows_window = self._find_window(), True
        return self._window

    def stream(self, messages: Sequence[Message], *, max_tokens: int) -> Iterator[str | Usage | CutShort]:
        """Yield the reply's text in pieces, then what all its tries used, and `CutShort` if it reached the limit."""
        messages = [{"role": message["role"], "content": well_formed(message["content"])} for message in messages]
        usage = Usage()
        for attempt in retrying(self._options.retries, self._give_up):
            with attempt:
                ending, limit = Ending(), self._limit(messages, max_tokens)
                text = yield from self._stream_once(messages, limit, ending)
                usage += self._pricing.token_usage(ending.tokens or _estimate(messages, text))
                if _was_cut_by_reasoning(text, ending, limit):
                    self._has_reasoned = True
                has_more_room = self._limit(messages, max_tokens) > limit
                self._check_reply(ending.finish, text, has_more_room)
        yield usage
        if ending.finish == "cut":
            yield CutShort(is_worth_repeating=has_more_room)

    def _limit(self, messages: Sequence[Message], max_tokens: int) -> int:
        """The reply's limit. A model that reasons gets tokens for that too, as far as its window has room."""
        if not self._reasons():
            return max_tokens
        if window := self._reasoning_window():
            spare = max(0, window - count_tokens(messages) - max_tokens)
            return max_tokens + min(REASONING_TOKENS, spare)
        return max_tokens + REASONING_TOKENS

    def _stream_once(self, messages: Sequence[Message], max_tokens: int, ending: Ending) -> Generator[str, None, str]:
        """Yield the visible text of one try, and return all of it."""
        text = ""
        reply = read_ahead(self._reply(messages, max_tokens, ending), self._slots)
        try:
            with self._translate_errors(), closing(reply):
                for piece in without_thinking(reply):
                    text += piece
                    yield piece
        except RequestError as error:
            if text:  # what the caller has seen cannot be taken back
                error.is_transient = False
            raise
        return text

    def _check_reply(self, finish: Finish | None, text: str, has_more_room: bool) -> None:
        """Raise for a reply that is unfinished, blocked or empty."""
        if finish is None:
            raise RequestError("broke off its reply", "Try again.", is_transient=not text)
        if finish == "blocked":
            raise RequestError(
                "withheld its reply under a content policy", "Reword the question, or use another model."
            )
        if text:
            return
        if finish == "complete":
            raise RequestError("gave an empty reply", "Try again, or use another model.", is_transient=True)
        raise RequestError(
            "gave an empty reply at its length limit",
            "Raise `answer_tokens`, or lower `context_tokens` to leave it room in its window.",
            is_transient=has_more_room,
        )

    def _send_accepted(
        self, send: Callable[[dict[str, Any]], T], optional: Mapping[str, Any], *, unless_named: Collection[str] = ()
    ) -> T:
        """Send the optional parameters that this model or server accepts.

        A refusal is tried again without those that it names. If it names none, all go but those in `unless_named`.
        They stay out of later requests only if that cured it.
        """
        left_out = set(self._refused_parameters)
        while True:
            kept = {name: value for name, value in optional.items() if name not in left_out}
            try:
                reply = send(kept)
            except Exception as error:
                suspects = {name for name in kept if name in str(error).lower()} or kept.keys() - unless_named
                if not suspects or not is_refusal(error):
                    raise
                left_out |= suspects
            else:
                self._refused_parameters |= left_out
                return reply


def split_system(messages: Sequence[Message]) -> tuple[str, list[Message]]:
    """Split messages into the system prompt and the other turns, for an API that takes them apart."""
    system = "\n\n".join(message["content"] for message in messages if message["role"] == "system")
    return system, [message for message in messages if message["role"] != "system"]


def _estimate(messages: Sequence[Message], reply: str) -> Tokens:
    return Tokens(sum(estimate_tokens(message["content"]) for message in messages), estimate_tokens(reply))


def _was_cut_by_reasoning(text: str, ending: Ending, limit: int) -> bool:
    """Whether a reply reached its limit with nothing to show, or with a good part of its tokens hidden."""
    written = ending.tokens.output_tokens if ending.tokens else limit
    return ending.finish == "cut" and (not text or written - cautious_tokens(text) > limit // 4)
