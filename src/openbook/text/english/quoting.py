"""Cues for how much to quote."""

import re

from openbook.text.words import stems

# Sentences that need their neighbours, and numbers that need their units

REFERS_BACK = re.compile(r"(?:It|Its|They|Their|Th[ie]s|These|Those|That|He|She|His|Her|However|But|Afterwards?|A:)\W")
QUALIFIES = re.compile(r"(?:However|But|Except|Otherwise|Unless|Instead|Only|The (?:only )?exception)\b")
ENDS_IN_NUMBER = re.compile(
    r"(?:\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty))$", re.I
)
UNIT_OF_TIME = re.compile(
    r"\s(?:[a-z]+\s){0,2}?(?:(?:second|minute|hour|day|night|week|month|year|time|point)s?|percent)\b"
)
GENERIC_STEMS = frozenset(
    stems("staff employee worker people person company get receive take need allowed entitled long")
)
"""Words that a question about any policy may have."""

# Questions whose answer is a number

ASKS_FOR_A_FIGURE = re.compile(
    r"\bhow (?:many|much|long|often|soon|far|old|big|large|fast|quickly|early|late)\b|\bwhen\b"
    r"|\b(?:limit|deadline|cap|maximum|minimum|max|rate|price|cost|budget|number|date|time|percentage)\b",
    re.IGNORECASE,
)

# Words that people put in a question about anything, and that documents often lack

EVERYDAY_STEMS = frozenset(
    stems(
        """able actually after again ago all allowed already also always anybody anyone anything anyway anywhere around
        ask away back bad before best better big bit both bring come count else even ever every everyone everything
        exactly far fast few find fine first get give go gone good got guy happen hello help here hey hi instead just
        keep kind know last let like little long look lot made make maybe mean might more most need never new next no
        not now off often ok okay old once one only other out over own people person please put quick quickly quite
        rather really right said same say see seem since some somebody someone something somewhere soon sort start
        still stop stuff supposed sure take tell thank thing think though through today told too try turn up use
        usually very want way well whats while without wonder work wrong yes yet
        brought came gave given gotten kept knew known meant saw seen taken thought took went"""
    )
)
