"""Complaints about answers, and what of each an admin may read."""

from dataclasses import replace

from openbook.activity import answers
from openbook.activity.audit import last_audiences
from openbook.core.activity import AuditEvent, Complaint, ComplaintState, Json
from openbook.core.protocols import Snapshot, Store
from openbook.core.records import EVERYTHING, Scope
from openbook.text.words import content_stems, stems
from openbook.types import Passage


class Complaints:
    """The complaints, as far as one scope may read them."""

    def __init__(self, store: Store, scope: Scope) -> None:
        self._store, self._scope = store, scope

    def add(self, sender: str | None, row: Json, given: Json | None, found: list[Passage]) -> None:
        """Store a complaint: a `row` of a question file, and the saved answer that was given.

        A correction is often copied from a document. So it goes only to those who may see the answer's sources, and
        the passages that were `found` for it and have most of its words.
        """
        related = {passage.doc_id for passage in found if _has_most_words(passage.text, row["answer"])}
        with self._store.read() as snapshot:
            documents = answers.documents_in(snapshot, EVERYTHING, related.union(given["sources"] if given else ()))
        # The earlier answers are documents' text, from sources that are not known here.
        history = [message for message in row.get("history", ()) if message["role"] == "user"]
        body = {
            "row": row | {"history": history},
            "given": given,
            "related": {doc_id: document.allow for doc_id, document in documents.items()},
        }
        with self._store.activity(writes=True) as activity:
            activity.put_complaint(Complaint(sender, body))

    def listed(self, state: ComplaintState | None = None) -> list[Json]:
        """Those in one state or in any, the newest first. One that is `restricted` has its question, and no answer."""
        complaints = [complaint for complaint in self._all() if state in (None, complaint.state)]
        readable = {complaint.id for complaint in self._readable(complaints)}
        with self._store.read() as snapshot:
            return [self._shown(complaint, snapshot, may_read=complaint.id in readable) for complaint in complaints]

    def set_state(self, complaint_id: str, state: ComplaintState, admin: str | None) -> bool:
        """Accept, dismiss or reopen one. Returns False if there is none that this scope may read."""
        for complaint in self._readable(self._all()):
            if complaint.id == complaint_id:
                with self._store.activity(writes=True) as activity:
                    activity.put_complaint(replace(complaint, state=state))
                    activity.put_events([AuditEvent(admin, "reviewed_complaint", details={"state": state})])
                return True
        return False

    def test_set(self) -> list[Json]:
        """The accepted ones, as rows of a question file, the oldest first."""
        accepted = [complaint for complaint in reversed(self._all()) if complaint.state == "accepted"]
        return [complaint.body["row"] for complaint in self._readable(accepted)]

    def _all(self) -> list[Complaint]:
        with self._store.activity() as activity:
            return activity.complaints()

    def _readable(self, complaints: list[Complaint]) -> list[Complaint]:
        """Those whose documents this scope could see when they were made, and can now."""
        now = last_audiences(self._store, {doc_id for complaint in complaints for doc_id in complaint.body["related"]})
        return [
            complaint
            for complaint in complaints
            if all(
                self._scope.admits(then) and self._scope.admits(now.get(doc_id, then))
                for doc_id, then in complaint.body["related"].items()
            )
        ]

    def _shown(self, complaint: Complaint, snapshot: Snapshot, *, may_read: bool) -> Json:
        row, given = complaint.body["row"], complaint.body["given"]
        return {
            "id": complaint.id,
            "time": complaint.given,
            "sender": complaint.sender,
            "state": complaint.state,
            "question": row["question"],
            "restricted": not may_read,
            "answerable": row["answerable"],
            "answer": row["answer"] if may_read else None,
            "given": answers.restore(given, snapshot, self._scope) if given and may_read else None,
        }


def _has_most_words(text: str, correction: str) -> bool:
    words = set(content_stems(correction))
    return 2 * len(words.intersection(stems(text))) > len(words)
