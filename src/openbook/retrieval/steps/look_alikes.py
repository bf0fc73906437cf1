"""Among documents of one pattern, such as invoices or letters, picks the one whose name, number or date is asked for.

The others become fillers. They are not versions of it, so they neither answer nor disagree.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from openbook.core.protocols import Snapshot
from openbook.core.records import Hit
from openbook.core.stages import Query
from openbook.retrieval.merging import Found
from openbook.retrieval.narrowing import Search, filled_up, narrowed
from openbook.retrieval.profiles import Profile, naming_terms
from openbook.retrieval.retriever import Retriever
from openbook.text.dates import dates_in
from openbook.text.prose import label_of
from openbook.text.words import WORD, content_stems, names, stems

_NAME = "look_alikes"
_PASSAGES_CHECKED, _DOCUMENTS_CHECKED = 3, 8
_MANY = 4  # more documents than there are versions of one, as a rule
_MOST_PICKED = 5
_SMALL_WORD = re.compile(r"([a-z]+)[.,]?")
_POSSESSIVE = re.compile(r"\b(\w+)['’]s\b")


def search_look_alikes(retriever: Retriever, query: Query, search: Search) -> Found:
    """Search, and if the best passages are of look-alikes, search again within the one that the query picks."""
    found = search(retriever, query)
    if _NAME not in retriever.settings.steps:
        return found
    with retriever.tracer.step(_NAME) as stage:
        family = _family(found, retriever.searcher)
        picked = _pick(found, family)
        if not picked:
            return found
        stage.details = {"documents": sorted(picked)}
    retriever.tracer.note(f"The question picks {', '.join(sorted(picked))} among documents that look alike.")
    alike = {profile.hit.doc_id for profile in family}
    if found.passages[0].doc_id not in alike:
        return _without(found, alike - picked.keys())
    shorter = _without_name(found, picked, alike)
    inside = search(narrowed(retriever, picked), replace(query, text=shorter or query.text))
    if shorter:  # which no other document may answer
        return filled_up(inside, found)
    unlike = [passage for passage in found.passages if passage.doc_id not in alike]
    return filled_up(replace(inside, passages=[*inside.passages[: len(found.passages) - len(unlike)], *unlike]), found)


def _without(found: Found, doc_ids: set[str]) -> Found:
    """Make fillers of these documents' passages."""
    return replace(
        found,
        passages=[passage for passage in found.passages if passage.doc_id not in doc_ids],
        fillers=[passage for passage in found.passages if passage.doc_id in doc_ids],
    )


def _fetched(found: Found) -> list[Hit]:
    return [candidate.hit for candidate in [*found.ranking.candidates, *found.ranking.rest]]


def _family(found: Found, snapshot: Snapshot) -> list[Profile]:
    """The fetched documents that look like that of one of the best passages, if any of the next best does."""
    profiles: dict[str, Profile] = {}
    for hit in _fetched(found):
        profiles.setdefault(hit.doc_id, Profile(hit, snapshot))
    nearest = list(profiles.values())[:_DOCUMENTS_CHECKED]
    for passage in found.passages[:_PASSAGES_CHECKED]:
        own = profiles[passage.doc_id]
        if any(other is not own and own.is_like(other) for other in nearest):
            return [other for other in profiles.values() if other is own or own.is_like(other)]
    return []


def _pick(found: Found, family: Sequence[Profile]) -> dict[str, set[str]]:
    """The documents that the query tells from the rest, each with the terms that do so."""
    if not family:
        return {}
    query = found.ranking.query
    asked = (naming_terms(query) - _ordinary_words(found)) | {day for _, _, day in dates_in(query)}
    held = {each.hit.doc_id: asked & each.identifiers(is_one_of_many=len(family) >= _MANY) for each in family}
    common = set.intersection(*held.values())
    # A word that another document has too, though not as a name, tells nothing.
    common |= {term for each in family for term in (asked & each.words) - held[each.hit.doc_id]}
    for each in family:
        terms = held[each.hit.doc_id] - common
        held[each.hit.doc_id] = terms if _is_meant(terms, query, each) else set()
    picked = {doc_id: terms for doc_id, terms in held.items() if terms and not any(terms < x for x in held.values())}
    return picked if len(picked) < len(family) and len(picked) <= _MOST_PICKED else {}


def _is_meant(terms: set[str], query: str, profile: Profile) -> bool:
    """Whether these terms are shared by more than chance. One word must be typed as a name, or be in the document's."""
    if len(terms) > 1 or not all(map(str.isalpha, terms)):
        return True
    typed_as_names = [word for word in WORD.findall(query) if word.istitle() or word.isupper()]
    return terms <= set(stems(" ".join([*typed_as_names, *_POSSESSIVE.findall(query), profile.name])))


def _ordinary_words(found: Found) -> set[str]:
    """The stems that name nothing, as the fetched chunks have them in small letters and the query gives no capital."""
    words = set(" ".join(hit.text for hit in _fetched(found)).split())
    in_prose = " ".join(small[1] for word in words if (small := _SMALL_WORD.fullmatch(word)))
    return set(stems(in_prose)) - names(found.ranking.query)


def _without_name(found: Found, picked: dict[str, set[str]], alike: set[str]) -> str | None:
    """The query without a name that stands apart from what is asked, as in a greeting. None if it needs the name."""
    query, (terms, *others) = found.ranking.query, picked.values()
    rest = set(content_stems(query)) - terms
    if not rest or any(other != terms for other in others):
        return None
    for hit in _fetched(found):
        words = set(stems(f"{hit.chunk.table_header} {hit.text}"))
        is_beside = terms <= words and 2 * len(rest & words) >= len(rest)
        is_in_name = terms <= naming_terms(label_of(hit.doc_id, hit.title, ""))
        if (is_beside or is_in_name) and (hit.doc_id in picked or hit.doc_id not in alike):
            return None
    kept = re.sub(rf"({WORD.pattern})(?:['’]s\b)?", lambda word: "" if terms & set(stems(word[1])) else word[0], query)
    return " ".join(kept.split()).replace(" ?", "?") if kept != query else None
