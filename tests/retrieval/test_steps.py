"""Each step, on keyword search alone: when it acts, when it must not, and that `steps` switches it off."""

import pytest

from openbook import Document, KnowledgeBase, OpenbookError
from openbook.config.settings import STEPS
from openbook.retrieval.steps.spelling import respell

NO_MODELS = {"embedder": "none", "reranker": "none", "reader": "none"}
DOCUMENTS = [
    Document("acme", "Agreement with Acme. The notice period is 3 weeks."),
    Document("borealis", "Agreement with Borealis. Give notice early: the notice period is 9 weeks."),
    Document("decision", "DEC-0054 was about the canteen, its menu, its hours, its prices and its suppliers."),
    Document("minutes", "Who approved it? Ann approved DEC-0045, and 0054 other things were approved."),
    Document("old", "Staff get 20 days of leave.", "Leave", {"date": "2021-01-01"}),
    Document("recent", "Staff now get 25 days of leave.", "Leave", {"date": "2026-01-01"}),
    Document("badges", "A lost badge is replaced, as in the Price List.", "Badges"),
    Document("prices", "The fee for a card is £12.", "Price List"),
    Document("billing", "The billing service is owned by Team Falcon."),
    Document("falcon", "Ana Ruiz leads Team Falcon."),
    Document("probation", "Probation lasts six months."),
    Document("shed", "Bicycles go in the shed."),
    Document("shed-again", "Bicycles go in the shed."),
    Document("van", "The van cost £8,400.00."),
    Document("toil", "Time off in lieu (TOIL) expires at Easter."),
    Document("rota", "Book time off in lieu on the rota."),
    Document("rules", "1.1 Hats stay on.\n\n1.2 Boots come off."),
    Document("permit-a", "This permit lets its holder park behind the mill.", "Permit 311", {"date": "2025-02-01"}),
    Document("permit-b", "This permit lets its holder park behind the inn.", "Permit 312", {"date": "2025-03-01"}),
]
ACTS = [
    ("named_document", "What is the notice period in the Acme agreement?"),
    ("codes", "Who approved DEC-0054?"),
    ("copies", "bicycles"),
    ("notation", "What cost 8400?"),
    ("spelling", "how many months is probaton"),
    ("glossary", "holidays"),
    ("abbreviations", "TOIL"),
    ("mentions", "What is the fee for a lost badge?"),
    ("versions", "days of leave"),
    ("second_hop", "Who leads the team that owns the billing service?"),
    ("clause", "rule 1.2"),
    ("look_alikes", "May permit 311 park behind the inn?"),
    ("latest", "Where may the holder of the newest permit park?"),
]


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    folder = tmp_path_factory.mktemp("steps")
    with KnowledgeBase(folder, **NO_MODELS) as kb:
        kb.add(DOCUMENTS)

    def run(query, **settings):
        with KnowledgeBase(
            folder, **NO_MODELS, glossary={"leave": ["holiday"]} if "holiday" in query else None, **settings
        ) as kb:
            return kb.search(query)

    return run


def test_every_step_is_tested():
    assert [step for step, _ in ACTS] == list(STEPS)


@pytest.mark.parametrize(("step", "query"), ACTS)
def test_a_step_that_acts_is_in_the_trace_and_can_be_switched_off(search, step, query):
    on, off = search(query, steps=[step]), search(query, steps=[other for other in STEPS if other != step])
    assert (on.trace.stage(step) is not None, off.trace.stage(step)) == (True, None)
    assert on != search(query, steps=[])


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("What is the notice period in the Acme agreement?", ["acme"]),
        ("Who approved DEC-0054?", ["decision"]),
        ("days of leave", ["recent", "old"]),
        ("days of leave in 2021", ["old", "recent"]),
        ("Who leads the team that owns the billing service?", ["billing", "falcon"]),
    ],
)
def test_what_the_steps_put_first(search, query, first):
    assert [passage.doc_id for passage in search(query)][: len(first)] == first


@pytest.mark.parametrize(
    ("step", "query"),
    [
        ("named_document", "What is the notice period in the Zenith agreement?"),
        ("named_document", "What does the Acme agreement say?"),
        ("codes", "Who approved the 3rd canteen menu?"),
        ("spelling", "how many months is paternity"),
        ("mentions", "lost badge"),
        ("versions", "notice period weeks"),
        ("second_hop", "Who owns the billing service?"),
    ],
)
def test_a_step_leaves_other_queries_alone(search, step, query):
    assert search(query).trace.stage(step) is None


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("probaton", "probation"),
        ("leaev", "leave"),
        ("reimbursmnt", "reimbursement"),
        ("paternity", "paternity"),
        ("dads", "dads"),
        ("PROBATON", "PROBATON"),
        ("probaton@example.com", "probaton@example.com"),
    ],
)
def test_only_a_typo_is_respelled(typed, meant):
    texts = ["Probation, maternity leave, days and reimbursement."]
    assert respell(typed, texts, lambda word: False, lambda word: []) == meant


@pytest.mark.parametrize(("groups", "searched"), [(["it"], "delete the badge"), ([], "delte the badge")])
def test_a_slip_is_mended_from_a_document_in_view_that_was_not_found(tmp_path, groups, searched):
    with KnowledgeBase(tmp_path, rerank=False, pool=5) as kb:
        kb.add(Document(f"badge-{n}", f"The badge for door {n} is at the badge desk.") for n in range(8))
        kb.add([Document("logs", "Servers delete their logs every night.", allow=["it"])])
        assert kb.view(groups).search("delte the badge").trace.queries[-1] == searched


def test_steps_are_named_on_the_command_line_and_shown_by_explain(openbook, tmp_path):
    with KnowledgeBase(tmp_path / ".openbook", **NO_MODELS) as kb:
        kb.add(DOCUMENTS)

    def explained(query, *flags):
        return openbook("search", query, "--explain", "--reranker", "none", *flags).out

    assert "versions" in explained("days of leave", "--steps", "codes,versions")
    assert "versions" not in explained("days of leave", "--steps", "none")
    assert "spelling searched for: how many months is probation" in explained("how many months is probaton")
    with pytest.raises(OpenbookError, match="any of named_document, codes"):
        KnowledgeBase(tmp_path / ".openbook", steps=["spell"])


def test_a_very_low_reranker_score_stays_a_low_relevance(tmp_path):
    class Dismissive:
        def score(self, query, texts):
            return [-40.0] * len(texts)

    with KnowledgeBase(tmp_path, **NO_MODELS | {"reranker": Dismissive()}) as kb:
        kb.add(DOCUMENTS)
        assert 0 < kb.search("Probation lasts six months.")[0].relevance < 1e-15
