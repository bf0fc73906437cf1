"""An archive that is read alone is one document. tests/indexing has what a sync does with one."""

import io
import json
import struct
import zipfile

import pytest

from openbook.errors import ReadError
from openbook.formats.options import ReadOptions
from tests.formats.office.builders import saved, workbook, zipped


def nested(depth):
    data = zipped({"a.txt": "Inside."})
    for _ in range(depth - 1):
        data = zipped({"a.zip": data})
    return data


def test_each_member_comes_under_its_path(read_as):
    members = {"Wiki/Leave.md": "# Leave\n\n25 days.", "__MACOSX/Wiki/._Leave.md": "x", "Part-1.zip": nested(1)}
    document = read_as("a.zip", zipped(members))
    assert document.text == "# Wiki/Leave.md\n\n## Leave\n\n25 days.\n\n# Part-1.zip/a.txt\n\nInside."
    assert not document.warnings


def test_a_bad_member_costs_only_itself(read_as):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("flipped.txt", "Changed on the way.")
        archive.writestr("other.txt", "Packed another way.", zipfile.ZIP_BZIP2)
        archive.writestr("inner.zip", nested(1)[:40])
        archive.writestr("large.txt", "a" * 20_000, zipfile.ZIP_DEFLATED)
        archive.writestr(".ssh/config", "Host build")
        archive.writestr("good.txt", "Kept.")
    document = read_as("a.zip", file.getvalue().replace(b"Changed", b"changed"), options=ReadOptions(max_file_mb=0.01))
    assert document.text == "# good.txt\n\nKept."
    causes = ["flipped.txt is damaged", "bzip2", "inner.zip is damaged", "max_file_mb", ".ssh is hidden"]
    assert all(cause in warning for cause, warning in zip(causes, document.warnings, strict=True))


@pytest.mark.parametrize(
    ("data", "limit", "message"),
    [
        (zipped({"a.txt": "a" * 600_000, "b.zip": zipped({"b.txt": "b" * 600_000})}), {"max_unpacked_mb": 1}, None),
        (zipped({f"{number}.txt": "a" for number in range(4)}), {"max_pages": 3}, "3 members. Raise max_pages"),
        (nested(3), {"max_nesting": 2}, None),
        (nested(12), {}, "inside 10 archives"),
        (nested(1)[:40], {}, "damaged"),
        (zipped({"a.zip": b"Rar!\x1a\x07\0"}), {}, "archive of a kind"),
        (zipped({}), {}, "empty"),
        (zipped({"a.txt": "a" * 21_000_000}), {}, "200 times its size"),
    ],
    ids=range(8),
)
def test_an_archive_past_a_limit_or_damaged_is_refused(read_as, data, limit, message):
    with pytest.raises(ReadError, match=message or next(iter(limit))):
        read_as("a.zip", data, options=ReadOptions(**limit))


def test_a_member_that_is_larger_than_it_says_is_not_unpacked(read_as):
    data = zipped({"a.txt": "a" * 5_000_000, "b.txt": "Kept."}).replace(struct.pack("<I", 5_000_000), b"\x09\0\0\0")
    document = read_as("a.zip", data)
    assert (document.text, "a.txt is damaged" in document.warnings[0]) == ("# b.txt\n\nKept.", True)


def test_an_office_file_that_is_named_as_an_archive(read_as):
    assert "| Bolt | 4 |" in read_as("a.zip", saved(workbook(["Item", "Stock"], ["Bolt", 4]))).text


def test_a_day_of_slack_alone_has_the_names_that_it_states(read_as):
    said = {"type": "message", "user": "U01", "ts": "1772442000.000200", "text": "Ask <@U02> &amp; <@U01>."}
    document = read_as("2026-03-02.json", json.dumps([said | {"user_profile": {"real_name": "Wendy Cole"}}]))
    assert document.text == "Wendy Cole (09:00 UTC): Ask U02 & Wendy Cole."
    assert "U02" in document.warnings[0]
