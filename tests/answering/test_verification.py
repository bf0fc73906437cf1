import random
import re
from collections import defaultdict

import pytest

from openbook import KnowledgeBase, OpenbookError
from openbook.core.records import Inference
from tests.support.scripted import Scripted

# A question, a sentence that the handbook bears out, and a model-written paraphrase of it.
FACTS = [
    ("annual leave allowance", "Full-time staff will get 25 days of annual leave.", "If you work full time, you have twenty-five days of paid leave each year."),
    ("carrying leave over", "You can carry over up to 5 unused days.", "A maximum of five days that you haven't used may be moved into next year."),
    ("When is payday?", "Salaries are paid on the 26th of each month.", "You get your salary monthly, on the 26th."),
    ("How long is probation?", "Probation will last 6 months.", "The probation period is six months long."),
    ("password length", "Passwords must be at least 14 characters long.", "A password needs a minimum of 14 characters."),
    ("expense claim deadline", "Claims must be made within 60 days of the purchase.", "You have 60 days from a purchase to claim for it."),
    ("mileage in my own car", "If you use your own car, you are paid 45p per mile.", "Driving your own car is reimbursed at 45p a mile."),
    ("working abroad", "You can work from another country for up to 20 working days a year.", "Working abroad is allowed for at most 20 working days per year."),
    ("home office allowance", "There is a one-off allowance of £400 for a place to work.", "You receive £400, once, to set up your workspace."),
    ("accepting gifts", "You may accept a gift worth up to £50.", "Gifts valued at £50 or less can be accepted."),
    ("Who owns the van fleet decision?", "The van fleet decision is owned by Inês Carvalho.", "Inês Carvalho is the owner of the decision on the van fleet."),
    ("Who owns DEC-0053?", "The four-day week decision is owned by Hannah Voss.", "Hannah Voss owns the decision about the four-day week."),
    ("Leeds office", "The office that was closed for its unused desks is in Leeds.", "The Leeds office was shut because few of its desks were used."),
    ("anchor day", "The anchor day is Wednesday.", "All teams are in the building on Wednesdays."),
    ("reserving a desk", "Desks are reserved in the Perch app.", "Use the Perch app to book a desk."),
    ("pension provider", "The workplace scheme is run by Oakhaven Pensions.", "Oakhaven Pensions runs the workplace scheme."),
    ("first day arrival", "You should arrive at the Bristol reception at 9:45.", "Be at reception in Bristol for 9:45."),
    ("meeting-free afternoons", "Internal meetings are banned on Thursday afternoons.", "You can't book internal meetings on a Thursday afternoon."),
    ("hotel limit in London", "The hotel limit in London is £190 per night.", "In London you may spend £190 a night on a hotel."),
    ("electric vans", "The field service team will switch to electric vans by the end of 2028.", "By the end of 2028, field service will be using electric vans."),
]  # fmt: skip
NAMES = {"Inês Carvalho": "Tom Okafor", "Hannah Voss": "Priya Raman", "Leeds": "Bristol", "Wednesday": "Monday"}
NAMES |= {"Perch": "Slack", "Oakhaven": "Northgate", "Bristol": "Leeds", "Thursday": "Friday", "London": "Paris"}
INVENTED = [
    "Every employee also receives a company car.",
    "Your manager can waive this rule on request.",
    "This is reviewed by the board every quarter.",
    "Unused days are paid out as a bonus in December.",
    "Contractors must apply to the finance director first.",
]


def corruptions(sentence, rng):
    if number := re.search(r"\d+", sentence):
        yield "number", sentence.replace(number[0], str(int(number[0]) + rng.randint(1, 9)), 1)
    if name := next((name for name in NAMES if name in sentence), None):
        yield "name", sentence.replace(name, NAMES[name])
    yield "negation", re.sub(r"\b(will|can|are|must|is|may|should)\b", r"\1 not", sentence, count=1)
    yield "invention", rng.choice(INVENTED)


def test_corrupted_claims_are_flagged_and_paraphrases_pass(handbook_folder):
    rng, rights = random.Random(0), defaultdict(list)
    for question, sentence, paraphrase in FACTS:
        reply = {"paraphrase": paraphrase, **dict(corruptions(sentence, rng))}
        answer = KnowledgeBase(handbook_folder, llm=Scripted(" [1] ".join(reply.values()))).ask(question)
        for kind, claim in zip(reply, answer.verification.claims, strict=True):
            rights[kind].append((claim.supported == (kind == "paraphrase"), claim.text))
    wrong = {kind: [text for is_right, text in results if not is_right] for kind, results in rights.items()}
    assert all(len(wrong[kind]) <= 0.1 * len(rights[kind]) for kind in rights), str(wrong)


def test_verify_needs_no_knowledge_base(kb, tmp_path):
    sources = ["Dogs are welcome.", "Lunch is free. Staff get 25 days of leave. Parking costs £2."]
    check = kb.verify("Here is what I found:\n- Staff have 25 days of leave [1].\n- Parking is free.", sources=sources)
    first, second = check.claims
    assert (check.supported, first.supported, second.supported, check.score) == (False, True, False, second.score)
    [evidence] = first.evidence
    assert (
        evidence.quote == sources[evidence.number - 1][evidence.start : evidence.end] == "Staff get 25 days of leave."
    )
    assert not (tmp_path / "kb").exists()


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [("How much leave do staff get?", "25 days.", "30 days."), ("Can I bring a dog to work?", "No.", "Yes.")],
)
def test_a_bare_answer_is_read_with_its_question(kb, question, right, wrong):
    sources = ["Staff get 25 days of leave. Notice is 30 days. You cannot bring a dog to work."]
    assert [kb.verify(text, sources, question).supported for text in (right, wrong)] == [True, False]


RULES = (
    "Interns are not eligible for the bonus. Receipts are required for every claim. Backups are encrypted. "
    "You may work from home on Fridays. The gym membership does not cover family members."
)


@pytest.mark.parametrize(
    ("question", "is_yes", "explanation"),
    [
        ("Are interns eligible for the bonus?", False, "Interns are not eligible for it."),
        ("Do I need a receipt?", True, "Every claim requires a receipt."),
        ("are backups encrypted", True, "Backups are stored encrypted."),
        ("I live far away. Can I work from home on Fridays?", True, "Working from home is allowed on Fridays."),
        ("Does the gym membership cover my wife?", False, "Family members aren't covered by the gym membership."),
    ],
)
@pytest.mark.parametrize("form", ["{word}.", "**{word}.** {explanation}", "{word} — {explanation}"])
def test_a_wrong_yes_or_no_is_caught(kb, form, question, is_yes, explanation):
    replies = [form.format(word=word, explanation=explanation) for word in ("Yes", "No")]
    assert [kb.verify(reply, [RULES], question).supported for reply in replies] == [is_yes, not is_yes]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("Interns are not eligible for the bonus:", "Interns are eligible for the following bonus:"),
        (
            "| Item | Rule |\n|---|---|\n| Backups | Encrypted |",
            "| Item | Rule |\n|---|---|\n| Backups | Not encrypted |",
        ),
    ],
)
def test_a_lead_in_and_a_row_are_claims(kb, right, wrong):
    assert [kb.verify(text, [RULES]).supported for text in (right, wrong)] == [True, False]


@pytest.mark.parametrize(
    ("claim", "is_supported"),
    [
        ("The van fleet is owned by Hannah Voss.", True),
        ("The van fleet is owned by Priya Raman.", False),
        ("Priya Raman, of Leeds, owns the van fleet.", False),
        ("Hannah Voss owns the van fleet, and Priya Raman owns the staff canteen.", True),
    ],
)
def test_a_claim_may_not_join_the_cells_of_two_rows(kb, claim, is_supported):
    table = "| Subject | Owner | Office |\n|-|-|-|\n| Staff canteen | Priya Raman | Leeds |\n"
    table += "| Van fleet | Hannah Voss | Leeds |"
    assert kb.verify(claim, [table]).supported == is_supported


def test_a_model_with_no_fitted_weights_is_taken_at_its_word(tmp_path):
    class Lukewarm:
        def infer(self, pairs):
            return [Inference(0.7, 0.0) for _ in pairs]

    check = KnowledgeBase(tmp_path, verifier=Lukewarm()).verify("Backups are encrypted.", [RULES])
    assert check.score == pytest.approx(0.7, abs=0.01)


def test_evidence_is_found_far_into_a_long_source(kb):
    source = "The canteen serves soup. " * 2000 + "The spare key is kept by the porter."
    assert kb.verify("The porter keeps the spare key.", [source]).supported


def test_a_claim_cannot_hide_behind_a_disclaimer_or_a_colon(kb):
    for text in (
        "The passages do not say, but staff get a car.",
        "Here are your 90 days of leave:",
        "Staff get a car.",
    ):
        assert not kb.verify(text, ["Staff get 25 days of leave."]).supported
    assert not kb.verify("Staff get a car.", []).supported
    with pytest.raises(OpenbookError, match="text to verify"):
        kb.verify(" ", ["Something."])
