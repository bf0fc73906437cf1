"""What chat clients wrap a user's question in, and the chores that they send to a model on their own."""

import re

from openbook.server.replies import as_json

_WEBUI_TASK = "### Task:"
_OLD_QUERY_TAGS = re.compile(r"<user_query>(.*?)</user_query>", re.DOTALL)
_ASKS_FOR_A_TITLE = re.compile(r"[^\n?]{0,200}\b(?:concise|short|generate|write)\b[^\n?]{0,60}\btitle\b", re.IGNORECASE)
_FIRST_MESSAGE = re.compile(r"^(?:user|human): *(\S[^\n]{0,59})", re.IGNORECASE | re.MULTILINE)


def has_attachments(message: str) -> bool:
    """Whether Open WebUI has put passages of its own before the question."""
    return message.startswith(_WEBUI_TASK) and "<chat_history>" not in message.partition("<context>")[0]


def own_words(message: str) -> str:
    """A message without the attached file's passages, and the list of files, that Open WebUI puts before it."""
    if has_attachments(message):
        message = message.rpartition("</context>")[2].strip()
    if message.startswith("<attached_files>"):
        message = message.rpartition("</attached_files>")[2].strip()
    query = _OLD_QUERY_TAGS.match(message)
    return query[1].strip() if query else message


def reply_to_chore(message: str) -> str | None:
    """The reply to a request for a chat's title, tags or follow-ups. It is no question, so nothing is searched."""
    first = _FIRST_MESSAGE.search(message)
    title = first[1].strip() if first else "Openbook"
    if message.startswith(_WEBUI_TASK):
        return as_json({"title": title, "tags": [], "follow_ups": [], "queries": []})
    # It takes a transcript too, since a user may well ask how to write a title.
    return title if first and _ASKS_FOR_A_TITLE.match(message) else None
