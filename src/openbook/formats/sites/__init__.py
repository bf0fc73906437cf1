"""Takes the marks of site generators out of Markdown: those of MDX, Hugo, Jekyll, MyST, MkDocs and VitePress.

What a visitor would see stays. `scanner` finds the marks, one module for each family says what they stand for, and
`nesting` puts each tab and note together. No template is run, and no included file is opened.
"""

from collections.abc import Mapping

from openbook.formats.content import Content
from openbook.formats.options import ReadOptions
from openbook.formats.sites.scanner import Scanner


def without_site_marks(text: str, variables: Mapping[str, object], options: ReadOptions) -> Content:
    """The text with its tabs still marked, for `with_tab_sections`. `variables` are those of its front matter."""
    scanner = Scanner(text, variables, options)
    return Content(scanner.rewrite(text), warnings=scanner.warnings())
