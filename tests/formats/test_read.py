import gzip
import os
import re
import subprocess
import sys

import pytest

from openbook.errors import EmptyFileError, ReadError, UnsupportedFileError
from openbook.formats import read, version
from tests.formats.office.builders import compound_file, zipped

FRENCH = "Le café de la gare est fermé à Noël, mais la crème brûlée coûte 5 € et “reste” très appréciée.\n"
RUSSIAN = "Каждый сотрудник имеет право на ежегодный оплачиваемый отпуск продолжительностью четыре недели.\n"
JAPANESE = "すべての従業員は、毎年二十日間の有給休暇を取得することができます。申請は上司に提出してください。\n"


def test_plain_text_stays_as_written(tmp_path):
    path = tmp_path / "Cafe\u0301 notes.v2.TXT"
    path.write_bytes(b"One  line\r\n\r\n\tand another\rend")
    os.utime(path, (0, 86_400))
    document = read(path)
    assert (document.id, document.title) == ("Café notes.v2.TXT", "Café notes.v2")
    assert document.text == "One  line\n\n\tand another\nend"
    assert document.metadata == {"type": "txt", "modified": "1970-01-02T00:00:00+00:00"}
    assert document.page_at(0) is None


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((FRENCH, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")),
        *((RUSSIAN, name) for name in ("cp866", "cp1251", "utf-16-le")),
        *((JAPANESE, name) for name in ("shift_jis", "iso2022_jp", "utf-16")),
    ],
)
def test_encodings(read_as, text, encoding):
    assert read_as("a.txt", text.encode(encoding)).text == text


@pytest.mark.parametrize(
    "text",
    [
        "BMI and weight are checked each year.\n",
        "ID3 tags hold a song's title.\n",
        "GIFT policy: nothing over 50 dollars.\n",
        "P1 incidents are answered within an hour.\n",
        "true means that the switch is on.\n",
        "\x1b[31mERROR\x1b(B\x1b[m disk full\n\x1b[32mOK\x1b(B\x1b[m done\n",
        "Search for +ZeVnLIqe- and +overtime- now.\n",
    ],
)
def test_text_that_resembles_another_format_stays_as_written(read_as, text):
    assert read_as("a.txt", text).text == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_alone_is_an_empty_file(read_as, encoding):
    with pytest.raises(EmptyFileError):
        read_as("a.txt", "".encode(encoding))


def test_the_first_accent_may_come_late(read_as):
    text = "Plain words.\n" * 50_000 + FRENCH
    assert read_as("a.txt", text.encode("cp1252")).text.endswith(FRENCH)


def test_bytes_that_cannot_be_decoded_are_reported(read_as):
    document = read_as("a.txt", b"BMI is checked each year.\xff")
    assert document.text.startswith("BMI is checked each year.")
    assert "UTF-8" in document.warnings[0]


@pytest.mark.parametrize(
    ("line", "date"),
    [
        ("Effective date: 1 March 2026", "2026-03-01"),
        ("**Last updated:** March 3rd, 2025", "2025-03-03"),
        ("Owner: HR | Revised 2024-11-05", "2024-11-05"),
        ("| Effective from | 25/12/2024 |", "2024-12-25"),
        ("Created: 2020-01-01\nUpdated: 2021-01-01", "2021-01-01"),
        ("Stand: 3. März 2024", "2024-03-03"),
        ("Date: 01/02/2024", None),
        ("Date: 31 February 2024", None),
        ("Due date: 1 March 2026", None),
        ("The office was updated on 1 March 2026.", None),
    ],
)
def test_stated_date(read_as, line, date):
    assert read_as("a.txt", f"Policy\n\n{line}\n\nText.").metadata.get("date") == date


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", b""),
        ("a.pdf", b""),
        ("a.md", b" \n\n"),
        ("a.txt", bytes(range(256)) * 8),
        ("a.txt", b"\0" * 500),
        ("a.html", b"<script>draw()</script>"),
        ("a.xyz", bytes(range(256))),
        *((f"a.{extension}", b" \n") for extension in ("py", "json", "xml", "yaml", "rst", "eml", "ipynb")),
        ("song.mp3", b"ID3"),
        ("~$report.docx", b"\x03Ann"),
        ("id_rsa", b"text"),
        ("backup", b"-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA"),
        ("account.json", b'{"type": "service_account", "private_key": "-----BEGIN PRIVATE KEY-----"}'),
    ],
)
def test_files_with_nothing_to_read(read_as, name, content):
    with pytest.raises(UnsupportedFileError, match=re.escape(name)):
        read_as(name, content)


@pytest.mark.parametrize("name", ["missing.txt", "", "nul\0.txt"])
def test_paths_that_cannot_be_opened(tmp_path, name):
    with pytest.raises(ReadError) as caught:
        read(tmp_path / name)
    assert caught.type is ReadError


@pytest.mark.parametrize("name", ["page.txt", "page.pdf", "page"])
def test_content_outranks_the_extension(read_as, name):
    assert read_as(name, "<!DOCTYPE html><html><h1>Hello</h1></html>").text == "# Hello"


@pytest.mark.parametrize("name", ["README", "notes.xyz", "letter.doc"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "cp1252"])
def test_text_under_a_name_that_says_nothing_or_misleads(read_as, name, encoding):
    assert read_as(name, FRENCH.encode(encoding)).text == FRENCH


def test_version_goes_by_name_alone():
    assert version("missing/a.PDF") == version("b.pdf") != version("b.md")
    assert version("a.xyz") == version("folder.md/pdf") is not None
    assert version("a.MP4") is version("x/~$a.docx") is version("x/id_rsa") is version("a.pem") is None


def test_parsers_are_imported_on_use():
    code = "import sys, openbook.formats; assert not {'pypdfium2', 'PIL', 'chardet', 'yaml'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.rst", "a.html"])
def test_soft_hyphens_are_left_out(read_as, name):
    assert read_as(name, "We re\u00adim\u00adburse the café's costs.").text == "We reimburse the café's costs."


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.docx", b"\xffWPC\x10\0\0\0", "WordPerfect"),
        ("a.jpg", b"\0\0\0\x18ftypheic\0\0\0\0", "kind of picture"),
        ("a.zip", b"Rar!\x1a\x07\0", "archive of a kind"),
        ("a.pdf", gzip.compress(b"%PDF-1.7"), "archive of a kind"),
        ("a.xls", b"SQLite format 3\0", "database"),
        ("a.pst", b"anything", "Outlook data file"),
        ("a.docx", zipped({"Index/Document.iwa": "x"}), "Pages"),
        ("a.odt", zipped({"mimetype": "application/vnd.oasis.opendocument.graphics"}), "drawing"),
        ("a.doc", compound_file({"VisioDocument": b"x"}), "Visio"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_named(read_as, name, content, kind):
    with pytest.raises(UnsupportedFileError, match=kind):
        read_as(name, content)
