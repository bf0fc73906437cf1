"""One user's stored conversations."""

from openbook.activity import answers
from openbook.core.activity import Conversation, Json, Turn, timestamp
from openbook.core.protocols import Store
from openbook.core.records import Scope
from openbook.text.words import has_words
from openbook.types import Answer, Message

_TURNS_OF_HISTORY = 10


class Conversations:
    """Those of one owner, as their scope lets them be seen now. A turn older than `keep_days` is gone."""

    def __init__(self, store: Store, owner: str, scope: Scope, keep_days: float) -> None:
        self._store, self._owner, self._scope = store, owner, scope
        self._since = timestamp(days=-keep_days)

    def add(self, conversation: str, question: str, answer: Answer) -> str:
        """Store a turn, and return its id."""
        with self._store.read() as snapshot:
            # Compaction has no other way to know what this user may see.
            saved = answers.save(answer, snapshot) | {"groups": self._scope.groups}
        turn = Turn(conversation, question, saved)
        with self._store.activity(writes=True) as activity:
            activity.put_turn(self._owner, turn)
        return turn.id

    def matching(self, words: str) -> list[Conversation]:
        """The conversations that have these words in a turn, the last one used first."""
        with self._store.activity() as activity:
            listed = activity.conversations(self._owner, self._since)
        if not words.strip():
            return listed
        found = {turn.conversation for turn in self._turns() if self._has_words(turn, words)}
        return [conversation for conversation in listed if conversation.id in found]

    def read(self, conversation: str) -> list[Json]:
        """A conversation's turns in order. The `answer` of one that is hidden is None."""
        return [
            {"id": turn.id, "asked": turn.asked, "question": turn.question, "answer": self._answer(turn)}
            for turn in self._turns(conversation)
        ]

    def history(self, conversation: str) -> list[Message]:
        """The last turns, for a follow-up. Those that are hidden are left out."""
        messages = []
        for turn in self._turns(conversation)[-_TURNS_OF_HISTORY:]:
            if answer := self._answer(turn):
                messages += [
                    {"role": "user", "content": turn.question},
                    {"role": "assistant", "content": answer["text"]},
                ]
        return messages

    def saved_answer(self, turn_id: str) -> Json | None:
        """What is stored of one turn's answer, hidden or not."""
        return next((turn.answer for turn in self._turns() if turn.id == turn_id), None)

    def remove(self, conversation: str) -> bool:
        """Delete a conversation. Returns whether there was one."""
        with self._store.activity(writes=True) as activity:
            return activity.remove_conversation(self._owner, conversation)

    def _turns(self, conversation: str | None = None) -> list[Turn]:
        with self._store.activity() as activity:
            return activity.turns(self._owner, self._since, conversation)

    def _answer(self, turn: Turn) -> Json | None:
        with self._store.read() as snapshot:
            return turn.answer and answers.restore(turn.answer, snapshot, self._scope)

    def _has_words(self, turn: Turn, words: str) -> bool:
        if has_words(turn.question, words):
            return True
        # A hidden answer must not match, or a search would spell it out.
        text = f"{turn.question} {turn.answer['fields']['text']}" if turn.answer else ""
        return has_words(text, words) and self._answer(turn) is not None
