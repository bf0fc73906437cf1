"""Calls an LLM on behalf of one request."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from threading import Event

from openbook.core.meter import charge
from openbook.core.protocols import LLM
from openbook.core.records import CutShort
from openbook.errors import CancelledError
from openbook.types import Message, Usage


def raise_if_cancelled(cancel: Event | None) -> None:
    if cancel is not None and cancel.is_set():
        raise CancelledError("The call was cancelled.")


@dataclass(frozen=True)
class LLMClient:
    llm: LLM
    cancel: Event | None = None
    """Once this is set, the reply in flight is dropped and no other is asked for."""

    @property
    def context_window(self) -> int | None:
        return getattr(self.llm, "context_window", None)

    def reply_tokens(self, wanted: int) -> int:
        """How long a reply may be. In a small context, most of the room goes to the prompt."""
        return min(wanted, self.context_window // 4) if self.context_window else wanted

    def stream(self, messages: Sequence[Message], *, max_tokens: int) -> Iterator[str | Usage | CutShort]:
        """The reply in pieces, as `LLM.stream` gives them."""
        raise_if_cancelled(self.cancel)
        pieces = self.llm.stream(messages, max_tokens=self.reply_tokens(max_tokens))
        try:
            for piece in pieces:
                raise_if_cancelled(self.cancel)
                yield piece
        finally:
            if close := getattr(pieces, "close", None):
                close()  # hangs up, so that the provider stops writing

    def complete(self, instruction: str, text: str, *, max_tokens: int) -> str:
        """The whole reply. Its cost goes to the meter."""
        messages = [{"role": "system", "content": instruction}, {"role": "user", "content": text}]
        reply, is_worth_repeating = self._collect(messages, max_tokens)
        if is_worth_repeating:
            reply, _ = self._collect(messages, max_tokens)
        return reply

    def _collect(self, messages: Sequence[Message], max_tokens: int) -> tuple[str, bool]:
        """One reply, and whether it was cut short where another would not be."""
        reply, is_worth_repeating = "", False
        for piece in self.stream(messages, max_tokens=max_tokens):
            if isinstance(piece, Usage):
                charge(piece)
            elif isinstance(piece, CutShort):
                is_worth_repeating = piece.is_worth_repeating
            else:
                reply += piece
        return reply, is_worth_repeating
