import pytest

from openbook.errors import ReadError

REPORT = r"""\documentclass[a4paper]{article}
\usepackage{booktabs}
\newcommand{\pump}[2][main]{the #1 pump #2}
\def\site{Intake}
\title{Field report}\author{Ann Lee \and Bo Ek}\date{3 March 2026}
\begin{document}
\maketitle
\section{Results}\label{sec:results}
% It lasts 900 hours.
At \site, \pump{P1} lasts
\textbf{long}.\footnote{In summer.}

\subsection*{Steps}
\begin{enumerate}
  \item Stop it.
  \begin{itemize}\item gently\end{itemize}
  \item Start it.
\end{enumerate}
\begin{description}\item[Flow] Litres a second.\end{description}
\begin{table}[h]\centering\caption{Counts}
\begin{tabular}{@{}lrr@{}}\toprule
\multirow{2}{*}{Site} & \multicolumn{2}{c}{2025} \\ \cmidrule(lr){2-3}
 & May & June \\ \midrule
Weir & 35 & 40 \\ \bottomrule
\end{tabular}\end{table}
\begin{verbatim}
run  % all
\end{verbatim}
\input{appendix}
\end{document}
Notes to self."""


def test_a_report(read_as):
    document = read_as("a.tex", REPORT)
    assert document.text.split("\n\n") == [
        "# Field report",
        "Ann Lee and Bo Ek",
        "3 March 2026",
        "## Results",
        "At Intake, the main pump P1 lasts long.[^1]",
        "### Steps",
        "1. Stop it.\n   - gently\n2. Start it.",
        "- Flow: Litres a second.",
        "Counts",
        "| Site | 2025 May | 2025 June |\n| --- | --- | --- |\n| Weir | 35 | 40 |",
        "```\nrun  % all\n```",
        "[^1]: In summer.",
    ]
    assert (document.title, document.metadata["date"]) == ("Field report", "2026-03-03")
    assert document.warnings == ["What it includes from elsewhere was not read: appendix."]


def test_a_command_from_another_file_is_named(read_as):
    document = read_as("a.tex", r"\noindent{\large The \product{} is \keyword{safe}.}")
    assert document.text == "The is safe."
    assert document.warnings == [r"Commands that it does not define were left out, such as \product."]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            r"The caf\'e uses 12\% of 4\,200~litres --- \pounds 5 \& more.",
            "The café uses 12% of 4 200 litres — £5 & more.",
        ),
        (
            r"It is \sout{900} 650, for $3 \times 10^{5}$ or 450\textsuperscript{2}.",
            "It is 650, for 3 × 10^5 or 450[^2].",
        ),
        (r"Half is $\frac{a+b}{2}$.", r"Half is $\frac{a+b}{2}$."),
        (r"One \iffalse old \fi two \begin{comment}old\end{comment} three", "One two three"),
        (
            r"See \url{https://example.com/a%20b}, \verb|a_%| and \cite[p.~2]{lee}.",
            "See https://example.com/a%20b, a_% and [lee].",
        ),
        (r"An \unknown{important} word, and {an open brace", "An important word, and an open brace"),
        (r"\newcommand{\st}{so that}\renewcommand{\emph}[1]{}Go \st{} we \emph{win}.", "Go so that we win."),
        ("a" * 5000, "a" * 5000),
    ],
    ids=lambda value: value[:20],
)
def test_within_a_paragraph(read_as, source, text):
    assert read_as("a.tex", source).text == text


def test_a_command_that_never_ends_is_refused(read_as):
    with pytest.raises(ReadError, match="expands without end"):
        read_as("a.tex", r"\newcommand{\again}{\again\again}\again")
