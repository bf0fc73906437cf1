import io
import struct
import zlib

import pytest
from PIL import Image

from openbook.errors import ReadError
from openbook.formats.options import ReadOptions


def pages(kind, count):
    file = io.BytesIO()
    page = Image.new("L", (40, 40))
    page.save(file, kind, save_all=True, append_images=[page] * (count - 1))
    return file.getvalue()


def png_that_claims(side):
    header = b"IHDR" + struct.pack(">II5B", side, side, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"


def aliases(levels):
    return "a0: &a0 ha\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(levels))


def entities(levels):
    declarations = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 9}">' for n in range(levels))
    return f'<!DOCTYPE a [<!ENTITY e0 "{"ha" * 20}">{declarations}]><a>&e{levels};</a>'


PAST_A_LIMIT = {
    "long.txt": ("word " * 500, "max_file_mb", 0.001),
    "long.pdf": (pages("PDF", 3), "max_pages", 2),
    "long.tif": (pages("TIFF", 3), "max_pages", 2),
    "huge.png": (png_that_claims(100_000), "max_pixels", None),
    "deep.html": ("<div class=nav>x" * 20_000, "max_nesting", None),
    "deep.md": ("<table><tr><td>" + "<div>" * 2000 + "</table>", "max_nesting", None),
    "deep.json": ("[" * 100_000, "max_nesting", None),
    "nested.json": ('{"a":' * 20 + "1" + "}" * 20, "max_nesting", 10),
    "deep.yaml": ("[" * 100_000, "max_nesting", None),
    "deep.xml": ("<a>" * 100_000, "max_nesting", None),
    "deep.eml": ("Content-Type: message/rfc822\n\n" * 20 + "Subject: x\n\nText", "max_nesting", 10),
    "wide.html": ("<table>" + "<tr><th>a<td colspan=100>b" * 20, "max_cells", 1000),
    "wide.json": (str(list(range(200))), "max_cells", 100),
    "wide.jsonl": ('{"a": 1}\n' * 200, "max_cells", 100),
    "wide.xml": (f"<a>{'<b>1</b>' * 200}</a>", "max_cells", 100),
    "aliases.yaml": (aliases(10), "max_cells", None),
    "entities.xml": (entities(10), "max_unpacked_mb", None),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_refusal_names_the_setting(read_as, name):
    content, setting, limit = PAST_A_LIMIT[name]
    with pytest.raises(ReadError, match=setting) as caught:
        read_as(name, content, options=ReadOptions(**{setting: limit} if limit else {}))
    assert caught.type is ReadError


def test_many_aliases_within_the_limit_stay_as_written(read_as):
    assert aliases(6) in read_as("a.yaml", aliases(6)).text


def test_tags_left_open_in_an_old_page_are_not_nesting(read_as):
    page = "<table>" + "<tr><td><div><font>a<td><p>b</td></tr>" * 1500
    assert read_as("a.html", page).text.count("| a | b |") == 1500


def test_commas_in_strings_are_not_values(read_as):
    assert read_as("a.json", f'["{"a, " * 200}"]', options=ReadOptions(max_cells=100)).text.startswith("a, a")
