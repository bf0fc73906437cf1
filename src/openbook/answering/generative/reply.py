"""Gets an LLM's reply as whole sentences."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from openbook.answering.verification.sentences import Sentence, sentences_of
from openbook.config.settings import Settings
from openbook.core.llm import LLMClient
from openbook.core.records import CutShort
from openbook.core.trace import Tracer
from openbook.errors import ModelError
from openbook.text.claims import is_bare_yes_or_no
from openbook.text.markers import CUT_SHORT
from openbook.types import Message, Usage


@dataclass
class ReplyStream:
    llm: LLMClient
    messages: Sequence[Message]
    settings: Settings
    tracer: Tracer
    is_streaming: bool
    _text: str = ""
    _cut_short: CutShort | None = None

    @property
    def is_cut_short(self) -> bool:
        """Whether the reply reached its length limit. It is known once the sentences have run out."""
        return self._cut_short is not None

    def batches(self, quoted: str) -> Iterator[list[Sentence]]:
        """The sentences to check together: one at a time for a stream, and else all at once, which uses every core."""
        if self.is_streaming:
            coming = self._sentences(quoted)
            for sentence in coming:
                # A bare "No." is checked with the sentence that explains it.
                yield [sentence, *islice(coming, 1)] if is_bare_yes_or_no(sentence.text) else [sentence]
            return
        try:
            sentences = list(self._sentences(quoted))
        except ModelError as error:
            # Nothing has been shown yet, so a reply that broke halfway can be asked for again.
            if not self.settings.retries or self.is_cut_short or not self._text:
                raise
            self.tracer.note(f"The reply broke off, and was asked for again. {error}")
            sentences = list(self._sentences(quoted))
        yield sentences

    def _sentences(self, quoted: str) -> Iterator[Sentence]:
        coming = self._finished_sentences(quoted)
        unshown = list(islice(coming, 1 if self.is_streaming else None))
        if self._cut_short and self._cut_short.is_worth_repeating:
            self.tracer.note("The model's reasoning left too little room for its reply, which was asked for again.")
            coming = self._finished_sentences(quoted)
            unshown = list(islice(coming, 1))
        if self.is_cut_short and not unshown:
            raise ModelError("The reply reached its length limit before one sentence was done. Raise `answer_tokens`.")
        yield from unshown
        yield from coming
        if self.is_cut_short:
            self.tracer.note(CUT_SHORT.strip("()"))
        elif not self._text.strip():
            raise ModelError("The LLM's reply was empty. Try again, or name another model.")

    def _finished_sentences(self, quoted: str) -> Iterator[Sentence]:
        for sentence in sentences_of(self._pieces(), quoted):
            if self.is_cut_short and not sentence.is_finished:  # half a sentence can say the opposite of the whole
                break
            yield sentence

    def _pieces(self) -> Iterator[str]:
        """The reply's text as it comes. The stage's time leaves out what the reader of the stream takes."""
        stage, usages = self.tracer.open_stage("llm"), []
        self._cut_short = None
        stage.details["reply"] = self._text = ""
        started = time.perf_counter()
        for piece in self.llm.stream(self.messages, max_tokens=self.settings.answer_tokens):
            stage.ms = round(stage.ms + 1000 * (time.perf_counter() - started), 2)
            if isinstance(piece, Usage):
                usages.append(piece)
            elif isinstance(piece, CutShort):
                self._cut_short = piece
            else:
                stage.details["reply"] = self._text = self._text + piece
                yield piece
            started = time.perf_counter()
        stage.usage = sum(usages, Usage()) if usages else Usage(cost=None)
