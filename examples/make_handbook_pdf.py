"""Write the example handbook's one PDF, handbook/money/pay-and-reviews.pdf."""

from pathlib import Path

from reportlab.lib import colors
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Flowable, PageBreak, Paragraph, SimpleDocTemplate, Table

TARGET = Path(__file__).parent / "handbook" / "money" / "pay-and-reviews.pdf"
TITLE = "Pay and reviews"
STYLES = getSampleStyleSheet()
BANDS = [
    ["Band", "Typical role", "Minimum", "Maximum"],
    ["B1", "Technician", "£27,000", "£35,000"],
    ["B2", "Engineer", "£36,000", "£52,000"],
    ["B3", "Senior engineer", "£53,000", "£71,000"],
    ["B4", "Head of department", "£72,000", "£95,000"],
]


def section(heading: str, *paragraphs: str) -> list[Flowable]:
    """Return a heading followed by its paragraphs."""
    body = [Paragraph(text, STYLES["BodyText"]) for text in paragraphs]
    return [Paragraph(heading, STYLES["Heading2"]), *body]


def story() -> list[Flowable]:
    """Return the content of the three pages."""
    table_style = [
        ("GRID", (0, 0), (-1, -1), 0.5, colors.grey),
        ("FONTNAME", (0, 0), (-1, 0), "Helvetica-Bold"),
    ]
    return [
        Paragraph(TITLE, STYLES["Title"]),
        *section(
            "Payday",
            "Salaries are paid on the 26th of each month. When that falls on a weekend or "
            "public holiday, you are paid on the working day before. Payslips appear in "
            "PeopleDesk two days earlier. If something looks wrong, write to "
            "payroll@example.com.",
        ),
        *section(
            "Changing your bank details",
            "1. Open My profile in PeopleDesk.",
            "2. Enter the new sort code and account number.",
            "3. Confirm the change when Payroll phones you back.",
        ),
        *section(
            "Salary advances",
            "If an unexpected bill leaves you short, you can borrow up to £1,000 interest "
            "free. Apply on form PAY-41. Your manager is not told.",
        ),
        PageBreak(),
        *section(
            "Salary bands",
            "Every role sits in one of four published bands. We compare them with the market "
            "each year. You are free to discuss your pay with colleagues.",
        ),
        Table(BANDS, style=table_style, hAlign="LEFT", spaceBefore=12, spaceAfter=12),
        *section(
            "Overtime and on-call",
            "Staff in band B1 are paid time and a half for agreed overtime. Everyone else "
            "takes time off in lieu. A week on the on-call rota earns a flat £220, whether "
            "or not the phone rings.",
        ),
        PageBreak(),
        *section(
            "Performance reviews",
            "You and your manager take stock twice a year, in March and September. We do not "
            "rank people against each other. Salaries are reviewed once a year, and any "
            "increase takes effect on 1 May.",
        ),
        *section(
            "Promotion",
            "A panel of three managers from other teams considers each case. It looks for "
            "evidence that you are already doing much of the job in the next band.",
        ),
        *section(
            "Bonuses",
            "We share a tenth of the company's annual profit equally among all staff. The "
            "profit share is paid in July. If you recommend someone we go on to hire, you "
            "receive a referral bonus of £1,500 when they pass probation.",
        ),
    ]


def main() -> None:
    """Write the PDF, with the same bytes on every run."""
    document = SimpleDocTemplate(str(TARGET), pagesize=A4, title=TITLE, author="Larkfield Instruments", invariant=1)
    document.build(story())


if __name__ == "__main__":
    main()
