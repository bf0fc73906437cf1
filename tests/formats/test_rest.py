GUIDE = """\
=====
Guide
=====

Use **bold** words, ``code``, |name| and :ref:`the index <idx>`.

.. |name| replace:: Acme
.. a comment

Steps
-----

3. Open it

   - gently

.. code-block:: python
   :linenos:

   # start
   run()

.. deprecated:: 2.0
   Use *walk*.

====== =====
Office Staff
====== =====
Paris  85
====== =====
"""


def test_structure_and_sphinx_directives(read_as):
    document = read_as("a.rst", GUIDE)
    assert document.title == "Guide"
    assert document.text.split("\n\n") == [
        "# Guide",
        "Use bold words, code, Acme and the index.",
        "## Steps",
        "3. Open it",
        "   - gently",
        "```python\n# start\nrun()\n```",
        "Deprecated: 2.0",
        "Use walk.",
        "| Office | Staff |\n| --- | --- |\n| Paris | 85 |",
    ]


def test_no_other_file_is_opened(read_as, tmp_path):
    (other := tmp_path / "other.txt").write_text("private")
    directives = (f"include:: {other}", f"csv-table::\n   :file: {other}", f"raw:: html\n   :url: {other.as_uri()}")
    document = read_as("a.rst", "Text.\n\n" + "\n\n".join(f".. {directive}" for directive in directives))
    assert "private" not in document.text
    assert document.warnings[0].count("other.txt") == 3


def test_substitutions_do_not_multiply(read_as):
    source = "".join(f".. |s{level + 1}| replace:: {f'|s{level}| ' * 9}\n" for level in range(9))
    assert len(read_as("a.rst", f".. |s0| replace:: ha\n{source}\nSay |s9|").text) < 100


def test_a_very_long_line(read_as):
    assert read_as("a.rst", "word " * 3000).text == ("word " * 3000).strip()
