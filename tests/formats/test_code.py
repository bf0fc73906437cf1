import json

import pytest


@pytest.mark.parametrize(
    ("name", "language"), [("a.PY", "python"), ("a.toml", "toml"), ("Dockerfile", "dockerfile"), ("run", "")]
)
def test_code_is_fenced(read_as, name, language):
    code = "#!/bin/sh\n# no heading\n  ```\n"
    document = read_as(name, code)
    assert document.text == f"````{language}\n{code}````"
    assert document.title == name.split(".")[0]


def test_notebook(read_as):
    outputs = [
        {"output_type": "stream", "text": ["10%\r100%\n", "\x1b[31mdone\x1b[0m\n"]},
        {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": ["<Figure size 640x480>"]}},
        {"data": {"text/html": "<table><tr><th>a<th>b<tr><td>1<td>2</table>", "text/plain": "a b"}},
        {"output_type": "error", "ename": "KeyError", "evalue": "'x'", "traceback": ["long"]},
    ]
    cells = [
        {"cell_type": "code", "source": ["# comment\n", "run()"], "execution_count": 1, "outputs": outputs},
        {"cell_type": "markdown", "source": "# Study\n![plot](data:image/png;base64,AAAA)"},
    ]
    document = read_as("a.ipynb", json.dumps({"cells": cells, "metadata": {"kernelspec": {"language": "python"}}}))
    assert document.title == "Study"
    assert document.text.split("\n\n") == [
        "```python\n# comment\nrun()\n```",
        "```text\n100%\ndone\n```",
        "| a | b |\n| --- | --- |\n| 1 | 2 |",
        "```text\nKeyError: 'x'\n```",
        "# Study\n![plot]()",
    ]
    assert "1 picture" in document.warnings[0]
