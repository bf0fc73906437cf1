"""The facade: a view of everything, and the calls that change a knowledge base."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from openbook.answering.passages import numbered
from openbook.api.answerers import verifier_for
from openbook.api.backend_view import BackendView
from openbook.api.engine import Engine
from openbook.api.indexer import Indexer
from openbook.api.stores import open_store
from openbook.api.view import View
from openbook.config.settings import RECORDED, checked
from openbook.connectors import Connector
from openbook.core.protocols import Progress
from openbook.core.validation import (
    checked_groups,
    checked_iterable,
    checked_name,
    checked_question,
    checked_sources,
)
from openbook.errors import InputError
from openbook.indexing.options import checked_options
from openbook.types import Document, Passage, Report, Status, Verification


class KnowledgeBase(View):
    """Documents, and the indexes that find them, in a folder or PostgreSQL. It is safe to share between threads.

    A call that takes `progress` calls it with a task's name, the count done, and the total or None. If `sync`, `add`
    or `reindex` is interrupted, what is done is kept, and the same call goes on from there.
    """

    def __init__(
        self,
        location: str | os.PathLike[str],
        *,
        clients: Mapping[str, Any] | None = None,
        formats: Mapping[str, Callable[[Path], str | Document]] | None = None,
        **settings: Any,
    ) -> None:
        """Open a knowledge base. One that does not exist is created by the first `sync` or `add`.

        Args:
            location: A folder, or a `postgresql://` URL.
            clients: Your own configured SDK clients, by provider: `{"openai": AzureOpenAI(…)}`.
            formats: Your own file parsers, by extension: `{".log": read_log}`. Each takes a `Path`, and returns
                Markdown or a `Document`.
            **settings: Any setting, such as `llm` or `k`. These overrule the environment and openbook.toml.

        Raises:
            InputError: A setting is not valid, or names another embedder or chunking than the recorded one.
            StoreError: The location holds something else, or cannot be reached.
        """
        super().__init__(Engine(location, settings, clients, formats), groups=None)
        if disagreements := self._engine.config.disagreements():
            self.close()
            raise InputError(disagreements[0])

    def sync(
        self,
        source: str | os.PathLike[str] | Connector | Iterable[Document] | None = None,
        name: str | None = None,
        *,
        allow: Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        include: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        base_url: str | None = None,
        password: str | None = None,
        force: bool = False,
        quick: bool = False,
        progress: Progress | None = None,
    ) -> Report:
        """Add, replace and remove documents to match a source.

        `allow`, `metadata`, `include` and `exclude` are stored for the path, and hold for files that arrive there
        later. None keeps what was stored.

        Args:
            source: A folder, a file, an address such as `s3://bucket/policies`, a `Connector`, or an iterable of
                documents. None syncs every stored path and address, and the sources of openbook.toml.
            name: The source's name, which starts its files' ids. By default it is the last folder's or the file's own,
                and an iterable needs one. The name of a stored source points that source at this path or address.
            allow: The groups that may see the documents which have no permissions of their own. `[]` is everyone.
            metadata: Metadata for each of the documents.
            include: Read only the files that match one of these `.gitignore` patterns.
            exclude: Read no file that matches one of these `.gitignore` patterns.
            base_url: Where the source is on the web, for the links in citations.
            password: Opens locked files, and is never stored. By default, `OPENBOOK_PASSWORD`.
            force: Go on even if over half of the source, and over 20 documents, would be removed.
            quick: Store text and keywords, and leave the vectors and a folder's scans to a later sync, unless the
                vectors are few.
            progress: Called as the work goes on.

        Returns:
            The ids that were added, updated, removed and unchanged, and the files that failed or were skipped.

        Raises:
            InputError: An argument or document is not valid, the path is missing, or too much would be removed.
            SourceError: The source is down, or cannot be listed. What was indexed from it is kept.
            ModelError: The embedder cannot be loaded or called.
        """
        options = checked_options(name, allow, metadata, include, exclude, base_url, force)
        return Indexer(self._engine, progress).sync(source, options, password, quick=quick)

    def add(self, documents: Iterable[Document], *, progress: Progress | None = None) -> Report:
        """Store documents. One with the id of a stored one replaces it.

        Args:
            documents: A list, which is checked whole before anything changes, or any other iterable.
            progress: Called as the work goes on.

        Returns:
            The ids that were added, updated and unchanged.

        Raises:
            InputError: A document is not valid.
            ModelError: The embedder cannot be loaded or called.
        """
        return Indexer(self._engine, progress).add(checked_iterable(documents, Document))

    def remove(self, ids: Iterable[str] = (), *, source: str | None = None) -> Report:
        """Remove documents by id, or a source with all of its documents.

        Args:
            ids: The documents' ids.
            source: The name of a source. Its permissions and other rules go with it.

        Returns:
            The ids that were removed. Those that were not there are under `skipped`.

        Raises:
            InputError: An id is not text, or there is no source of that name.
        """
        doc_ids = [checked_name(doc_id, "an id") for doc_id in checked_iterable(ids, str)]
        return Indexer(self._engine).remove(doc_ids, source=source)

    def view(self, groups: Sequence[str]) -> View:
        """Limit reading to what some groups may see.

        Args:
            groups: A user's groups, and `user:EMAIL`, which also stands for their groups in hosted sources. With `[]`,
                the view has only the public documents.

        Returns:
            `search`, `ask`, `stream`, `get`, `original` and `ids`, over only what is public or allowed to these.

        Raises:
            InputError: `groups` is not a list of names.
        """
        return View(self._engine, tuple(checked_groups(groups, "groups")))

    def verify(
        self, text: str, sources: Sequence[str | Passage | Document], question: str | None = None
    ) -> Verification:
        """Check whether some texts support each claim of another. It needs no stored documents.

        Args:
            text: The claims, such as an answer that another system wrote.
            sources: What to check them against. In the evidence, a plain string's id is its 1-based position.
            question: What the text answers. It makes a whole claim of a short reply, such as "25 days".

        Returns:
            A verdict for the whole text, and one for each claim with its evidence.

        Raises:
            InputError: The text is empty or too long, or `sources` is not such a list.
            ModelError: The verifier cannot be loaded or called.
        """
        from openbook.answering.verification.claim_checker import ClaimChecker

        passages = checked_sources(text, sources)
        asked = "" if question is None or question == "" else checked_question(question)
        return ClaimChecker(numbered(passages), asked, verifier_for(self._engine, self._settings())).verify(text)

    def reindex(self, *, progress: Progress | None = None, **settings: Any) -> Report:
        """Change the embedder or the chunking, from the stored text. The old index serves until the new is whole.

        Args:
            progress: Called as the work goes on.
            **settings: New values for `preset`, `embedder`, `pooling`, `query_prefix`, `passage_prefix`,
                `dimensions`, `chunk_tokens` or `chunk_overlap`.

        Returns:
            Every document's id under `updated`, and how many texts were embedded.

        Raises:
            InputError: A setting is not valid, or is none of those.
            ModelError: The embedder cannot be loaded or called.
            StoreError: There is no knowledge base yet, or another `reindex` took over.
        """
        changes = checked(settings)
        if others := changes.keys() - {*RECORDED, "preset"}:
            raise InputError(f"`{min(others)}` needs no reindex. This changes only preset, {', '.join(RECORDED)}.")
        self._require_knowledge_base()
        indexer = Indexer(self._engine, progress)
        report = indexer.reindex(indexer.choose_recipe(changes))
        config = self._engine.config
        if preset := (config.named.values() | changes).get("preset"):
            config.store_preset(preset)
        config.forget(changes.keys())
        return report

    def check(self, *, rebuild: bool = False, compact: bool = False) -> list[str]:
        """Compare the search indexes with the stored documents, and repair them.

        Args:
            rebuild: Build the indexes again even if they look right. No model is needed.
            compact: Also take removed text out of the files, with the saved answers that quote it, and give its
                space back.

        Returns:
            A sentence for each thing that was repaired.

        Raises:
            StoreError: There is no knowledge base yet, or its database is damaged.
        """
        self._require_knowledge_base()
        repairs = self._engine.store.check(rebuild=rebuild)
        if compact:
            from openbook.activity.erasing import erase_hidden_answers

            erase_hidden_answers(self._engine.store)
            self._engine.store.compact()
        return repairs

    def copy(self, location: str | os.PathLike[str], *, progress: Progress | None = None) -> None:
        """Copy one commit of everything, API keys and vectors too. Others may go on writing meanwhile.

        Args:
            location: A new folder, or a `postgresql://` URL whose schema is new.
            progress: Called as the work goes on.

        Raises:
            OpenbookError: There is no knowledge base yet, or the location cannot take the copy.
        """
        self._require_knowledge_base()
        with closing(open_store(location, replace(self._settings(), vector_index=None))) as target:
            target.copy_from(self._engine.store, progress or _ignore_progress)

    def status(self) -> Status:
        """Say what the knowledge base holds.

        Returns:
            Its counts, sources and warnings, and each setting with where its value came from.

        Raises:
            StoreError: There is no knowledge base yet.
        """
        return BackendView(self._engine, groups=None).status()

    def close(self) -> None:
        """Close its files and connections. A `with` block does this when it ends."""
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _ignore_progress(task: str, done: int, total: int | None) -> None:
    pass
