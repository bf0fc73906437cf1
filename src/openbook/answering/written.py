"""An answer that an LLM writes."""

from collections.abc import Iterator, Sequence

from openbook.answering.attribution import statements_behind
from openbook.answering.markers import marks_for
from openbook.answering.prompt import build_prompt
from openbook.answering.reply import sentences_of
from openbook.answering.statements import Source
from openbook.protocols import LLM
from openbook.settings import Settings
from openbook.types import Answer, Message, Usage


def write(
    answer: Answer, question: str, history: Sequence[Message], sources: Sequence[Source], llm: LLM, settings: Settings
) -> Iterator[str]:
    """Fills in the answer while yielding its text. Nothing is yielded if it turns out to be a refusal."""
    messages, sources = build_prompt(question, history, sources, settings.context_tokens, answer.trace)

    def reply() -> Iterator[str]:
        for piece in llm.stream(messages, max_tokens=settings.answer_tokens):
            if isinstance(piece, Usage):
                answer.usage += piece
            else:
                yield piece

    with answer.trace.timed("llm") as stage:
        held, has_declined = "", False
        for sentence in sentences_of(reply()):
            has_declined = has_declined or (sentence.is_declining and not answer.citations)
            behind = [] if has_declined else statements_behind(sentence.text, sentence.cited, sources)
            citations = [statement.source.cite(statement.start, statement.end) for statement in behind]
            citations = citations or [s.cite(0, len(s.passage.text)) for s in sources if s.number in sentence.cited]
            answer.citations += [] if has_declined else [c for c in citations if c not in answer.citations]
            held += f"{sentence.text} {marks_for(c.number for c in citations)}".rstrip()
            if answer.citations:
                yield held
                held = ""
            held += sentence.space_after
        stage.tokens, stage.cost = answer.usage.input_tokens + answer.usage.output_tokens, answer.usage.cost
    if not answer.citations:
        answer.reason = "The model found no answer in the passages."
