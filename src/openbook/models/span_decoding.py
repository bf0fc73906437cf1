"""Greedy decoding that is constrained to copy a span of the text, so that Flan-T5 can be an extractive reader.

The text itself says which tokens may come next, so one pass of the decoder checks several of them, as in speculative
decoding. Most answers take two passes.
"""

import re
from collections.abc import Collection, Sequence
from typing import TypeAlias

import numpy as np
from tokenizers import Encoding

from openbook.core.records import ReaderAnswer, Vectors
from openbook.models.encoder import Window
from openbook.models.encoder_decoder import EncoderDecoder

INSTRUCTION = '(If the question is unanswerable, say "unanswerable")'
"""Follows the text and the question, as in one of Flan's training prompts for SQuAD 2.0."""

_WORD_OR_SIGN = re.compile(r"\w+(?:[.,]\d+)*|[^\s\u200b-\u200f\ufeff]")
_LONGEST_SPAN_WORDS = 40
_OPENING_WORDS = 3  # one token may cover several words and signs, as "£1" does
_FIRST_DRAFT_TOKENS = 6

_Reply: TypeAlias = tuple[int, ...]
"""The tokens that spell a span, then the end token."""


def decode_span(model: EncoderDecoder, window: Window, text: str) -> ReaderAnswer | None:
    """The likeliest answer in a window of the text, or None if it has no words. "Unanswerable" has no span."""
    if not window.offsets:
        return None
    words = list(_WORD_OR_SIGN.finditer(text, window.offsets[0][0], window.offsets[-1][1]))
    refusal = tuple(model.tokenize(["unanswerable"])[0].ids[:2])
    starts_by_opening: dict[tuple[int, ...], set[int]] = {}
    for index in range(len(words)):
        for reply in _replies(model, text, words[index : index + _OPENING_WORDS]):
            if reply[:2] != refusal:
                starts_by_opening.setdefault(reply[:2], set()).add(index)
    if not starts_by_opening:
        return None

    encoded = model.encode(window)
    first, margin = _first_token(model, encoded, starts_by_opening, refusal)
    if margin < 0:
        return ReaderAnswer(0, 0, margin)
    starts = {index for opening, indexes in starts_by_opening.items() if opening[0] == first for index in indexes}
    spans: dict[_Reply, tuple[int, int]] = {}
    for index in sorted(starts):
        for reply, span in _replies(model, text, words[index : index + _LONGEST_SPAN_WORDS]).items():
            if reply[0] == first:
                spans.setdefault(reply, span)
    start, end = spans[_likeliest_reply(model, encoded, list(spans))]
    return ReaderAnswer(start, end, margin)


def _replies(model: EncoderDecoder, text: str, words: Sequence[re.Match[str]]) -> dict[_Reply, tuple[int, int]]:
    """The replies for each span that runs from the first of these words to the end of one.

    Each is tokenized afresh, since a text's own tokens may differ at both ends: "(15)," is not "(", "15" and "),".
    """
    start = words[0].start()
    tokenized = model.tokenize([text[start : word.end()] for word in words])
    replies: dict[_Reply, tuple[int, int]] = {}
    for word, tokens in zip(words, tokenized, strict=True):
        for ids in (tokens.ids, _cut_tokens(model, tokenized[-1], word.end() - start)):
            if ids:
                replies.setdefault((*ids, model.end_id), (start, word.end()))
    return replies


def _cut_tokens(model: EncoderDecoder, tokens: Encoding, end: int) -> list[int]:
    """The tokens up to a character that is inside one of them, which is shortened. Empty, if that cannot be.

    The model tends to copy the text's tokens: from "£1" and "5," it writes "£1" and "5", though "£15" is "£" and "15".
    """
    index = tokens.char_to_token(end)
    if index is None or tokens.offsets[index][0] == end:
        return []
    excess = tokens.offsets[index][1] - end
    shortened = model.token_id(tokens.tokens[index][:-excess])
    return [] if shortened is None else [*tokens.ids[:index], shortened]


def _first_token(
    model: EncoderDecoder, encoded: Vectors, openings: Collection[tuple[int, ...]], refusal: tuple[int, ...]
) -> tuple[int, float]:
    """The likeliest first token, and the log-odds of all the openings (pairs of tokens) against the refusal's.

    "Unanswerable" and a word such as "unpaid" start with the same token, whose probability the next token divides.
    """
    shared, rest = refusal
    first_ids = sorted({first for first, _ in openings})
    rivals = sorted(second for first, second in openings if first == shared)
    rows = _logits(model, encoded, [shared] if rivals else [], [*first_ids, *rivals, *refusal])
    logits, refusal_logit = {token: rows[0][token] for token in first_ids}, rows[0][shared]
    if rivals:
        rival_log_odds = np.logaddexp.reduce([rows[1][token] for token in rivals]) - rows[1][rest]
        logits[shared] -= np.logaddexp(0, -rival_log_odds)
        refusal_logit -= np.logaddexp(0, rival_log_odds)
    return max(logits, key=logits.__getitem__), float(np.logaddexp.reduce(list(logits.values())) - refusal_logit)


def _likeliest_reply(model: EncoderDecoder, encoded: Vectors, replies: list[_Reply]) -> _Reply:
    """Narrow replies that share their first token to one, by the likeliest token at each step."""
    wanted = sorted({token for reply in replies for token in reply})
    draft: _Reply = ()
    rows: list[dict[int, float]] = []
    length = 1
    while len(replies) > 1:
        next_ids = sorted({reply[length] for reply in replies})
        if len(next_ids) > 1:
            if draft[:length] != replies[0][:length]:
                draft = max(replies, key=len)[: max(_FIRST_DRAFT_TOKENS, 3 * length)]
                rows = _logits(model, encoded, draft, wanted)
            token = max(next_ids, key=rows[length].__getitem__)
            replies = [reply for reply in replies if reply[length] == token]
        length += 1
    return replies[0]


def _logits(model: EncoderDecoder, encoded: Vectors, reply: Sequence[int], wanted: list[int]) -> list[dict[int, float]]:
    """The logit of each wanted token, at the start of the reply and after each of its tokens."""
    return [dict(zip(wanted, row, strict=True)) for row in model.decode(encoded, reply, wanted).tolist()]
