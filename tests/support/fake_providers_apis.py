"""Each provider's wire format and documented limits. Here a token is two bytes, which is denser than any prose."""

import json
import re
import zlib
from dataclasses import dataclass, replace

DIMENSION = 32


class RefusedError(Exception):
    pass


@dataclass
class Reply:
    pieces: tuple = ("Twenty ", "days [1].")
    end: str = "stop"
    """`stop`, `length` or `blocked`; or with no finish reason: `silence`, `drop` (the connection) or `error`."""
    finish_reason: str = ""
    """An OpenAI-style server's own word for the ending."""
    reasoning: int = 0
    """The tokens that the model must reason for, out of the limit, before it writes a piece for each token left."""
    has_usage: bool = True
    is_streamed: bool = True
    pause: float = 0
    dimension: int = DIMENSION


@dataclass
class Stream:
    events: list
    reply: Reply
    content_type: str = "text/event-stream"


def vector(text, dimension=DIMENSION):
    values = [0.01] * dimension
    for word in re.findall(r"\w+", text.lower()):
        values[zlib.crc32(word.encode()) % dimension] += 1
    return values


def _tokens(*texts):
    return sum(-(-len(text.encode()) // 2) for text in texts)


def _require(condition, message):
    if not condition:
        raise RefusedError(message)


def _vectors(texts, dimension, embedded):
    _require(all(texts), "an input is empty")
    embedded += texts
    return [vector(text, dimension) for text in texts]


def _data(events):
    return [f"data: {json.dumps(event)}\n\n" for event in events]


def _within(limit, reply):
    """What is written of a reply that starts with reasoning, and the tokens that it all took."""
    if not reply.reasoning:
        return reply, 10
    pieces = reply.pieces[: max(0, limit - reply.reasoning)]
    end = reply.end if pieces == reply.pieces else "length"
    return replace(reply, pieces=pieces, end=end), min(limit, reply.reasoning + len(pieces))


def openai_chat(body, reply, _):
    _require(not {"max_tokens", "max_completion_tokens"} <= body.keys(), "give one limit")
    roles = [message["role"] for message in body["messages"] if message["role"] != "system"]
    _require(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "Conversation roles must alternate")
    reply, written = _within(body.get("max_tokens") or body["max_completion_tokens"], reply)
    usage = {"prompt_tokens": 100, "completion_tokens": written}
    if not reply.is_streamed:
        return {"choices": [{"message": {"content": "".join(reply.pieces)}}], "usage": usage}
    events = [{"choices": [{"delta": {"role": "assistant", "reasoning_content": "Hmm."}}]}]
    events += [{"choices": [{"delta": {"content": piece}}]} for piece in reply.pieces]
    reasons = {"stop": "stop", "length": "length", "blocked": "content_filter"}
    if reason := reply.finish_reason or reasons.get(reply.end):
        events.append({"choices": [{"delta": {}, "finish_reason": reason}]})
        events += [{"choices": [], "usage": usage}] if reply.has_usage and "stream_options" in body else []
        return Stream([*_data(events), "data: [DONE]\n\n"], reply)
    return Stream(_data(events + [{"error": {"message": "Overloaded"}}] * (reply.end == "error")), reply)


def anthropic_chat(body, reply, _):
    _require("max_tokens" in body, "a limit is required")
    _require(all(message["role"] != "system" for message in body["messages"]), "system is a top-level field")
    usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 1} if reply.has_usage else {}
    deltas = [{"type": "thinking_delta", "thinking": "Hmm."}]
    deltas += [{"type": "text_delta", "text": piece} for piece in reply.pieces]
    events = [{"type": "message_start", "message": {"role": "assistant", "content": [], "usage": usage}}]
    events += [{"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas]
    if reason := {"stop": "end_turn", "length": "max_tokens", "blocked": "refusal"}.get(reply.end):
        events.append({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 10}})
        events.append({"type": "message_stop"})
    if reply.end == "error":
        events.append({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
    return Stream([f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events], reply)


def google_chat(body, reply, _):
    _require(all(content["role"] in ("user", "model") for content in body["contents"]), "roles are user and model")
    parts = [{"text": "Hmm.", "thought": True}, *({"text": piece} for piece in reply.pieces)]
    events = [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts]
    if reason := {"stop": "STOP", "length": "MAX_TOKENS", "blocked": "SAFETY"}.get(reply.end):
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 7, "thoughtsTokenCount": 3}
        events.append({"candidates": [{"finishReason": reason}], "usageMetadata": usage if reply.has_usage else {}})
    if reply.end == "error":
        events.append({"error": {"code": 503, "message": "Overloaded", "status": "UNAVAILABLE"}})
    return Stream(_data(events), reply)


def ollama_chat(body, reply, _):
    prompt = _tokens(*(message["content"] for message in body["messages"]))
    fits = prompt <= body["options"].get("num_ctx", 4096)
    _require(fits or body.get("truncate", True), "the input length exceeds the context length")
    reply, written = _within(min(body["options"]["num_predict"], body["options"]["num_ctx"] - prompt), reply)
    events = []
    if reply.reasoning and body["think"]:
        events.append({"message": {"role": "assistant", "content": "", "thinking": "Hmm."}})
    elif reply.reasoning:  # `think: false` turns off only the parser, and the template has already opened the tag
        events.append({"message": {"role": "assistant", "content": "Hmm.</think>" if reply.pieces else "Hmm."}})
    events += [{"message": {"role": "assistant", "content": piece}} for piece in reply.pieces]
    if reply.end in ("stop", "length"):
        usage = {"prompt_eval_count": 100, "eval_count": written} if reply.has_usage else {}
        events.append({"message": {"role": "assistant"}, "done": True, "done_reason": reply.end, **usage})
    if reply.end == "error":
        events.append({"error": "Overloaded"})
    return Stream([json.dumps(event) + "\n" for event in events], reply, "application/x-ndjson")


def openai_embed(body, reply, embedded):
    texts = body["input"]
    _require(len(texts) <= 2048, "at most 2048 inputs")
    _require(max(map(_tokens, texts)) <= 8192, "This model's maximum context length is 8192 tokens")
    _require(_tokens(*texts) <= 300_000, "at most 300000 in a request")
    vectors = _vectors(texts, body.get("dimensions", reply.dimension), embedded)
    rows = [{"index": index, "embedding": values} for index, values in enumerate(vectors)]
    return {"data": rows[::-1], "usage": {"prompt_tokens": _tokens(*texts)}}


def google_embed(body, reply, embedded):
    requests = body["requests"]
    _require(len(requests) <= 100, "at most 100 requests can be in one batch")
    texts = [request["content"]["parts"][0]["text"][: 2 * 2048] for request in requests]
    vectors = _vectors(texts, requests[0].get("outputDimensionality", reply.dimension), embedded)
    return {"embeddings": [{"values": values} for values in vectors]}


def ollama_embed(body, reply, embedded):
    texts = [text[: 2 * 2048] if body.get("truncate", True) else text for text in body["input"]]
    _require(max(map(_tokens, texts)) <= 2048, "the input length exceeds the context length")
    vectors = _vectors(texts, body.get("dimensions", reply.dimension), embedded)
    return {"embeddings": vectors, "prompt_eval_count": _tokens(*texts)}


def cohere_embed(body, reply, embedded):
    texts = [text if body.get("truncate") == "NONE" else text[: 2 * 512] for text in body["texts"]]
    _require(len(texts) <= 96, "total number of texts must be at most 96")
    _require(body["input_type"] in ("search_query", "search_document"), "input_type is required")
    _require(max(map(_tokens, texts)) <= 512, "too many tokens: a text must be at most 512")
    vectors = _vectors(texts, body.get("output_dimension", reply.dimension), embedded)
    return {"id": "1", "embeddings": {"float": vectors}, "meta": {"billed_units": {"input_tokens": _tokens(*texts)}}}


def cohere_rerank(body, _reply, _embedded):
    _require(0 < len(body["documents"]) <= 10_000, "1 to 10000 documents")
    query = body["query"][: 2 * 2048]
    room = 2 * (4096 - _tokens(query))
    asked = set(re.findall(r"\w+", query.lower()))
    scores = [0.9 if asked & set(re.findall(r"\w+", text[:room].lower())) else 0.1 for text in body["documents"]]
    results = [{"index": index, "relevance_score": score} for index, score in enumerate(scores)]
    results.sort(key=lambda result: -result["relevance_score"])
    return {"results": results, "meta": {"billed_units": {"search_units": -(-len(scores) // 100)}}}


ROUTES = {
    "/chat/completions": openai_chat,
    "/embeddings": openai_embed,
    "/v1/messages": anthropic_chat,
    ":streamGenerateContent": google_chat,
    ":batchEmbedContents": google_embed,
    "/api/chat": ollama_chat,
    "/api/embed": ollama_embed,
    "/v2/embed": cohere_embed,
    "/v2/rerank": cohere_rerank,
}
