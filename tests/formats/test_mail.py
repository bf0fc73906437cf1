import mailbox
from email.message import EmailMessage

import compressed_rtf
import msgforge
import pytest
from msgforge._builder import _OleWriter, _Props  # its own messages hold no other, and always have plain text

from openbook.errors import ReadError
from openbook.formats.options import ReadOptions


def mail(subject, body):
    message = EmailMessage()
    message["Subject"], message["From"], message["To"] = subject, "Zoë <zoe@example.com>", "staff@example.com"
    message["Date"] = "Tue, 03 Mar 2026 09:00:00 +0100"
    message.set_content(body, charset="latin-1", cte="quoted-printable")
    return message


def test_headers_and_one_form_of_the_body(read_as):
    message = mail("Café ☕", "The café shuts at five.")
    message.add_alternative("<p>The café shuts at <b>five</b>.</p>", subtype="html")
    document = read_as("saved", bytes(message))
    assert document.text == (
        "# Café ☕\n\nFrom: Zoë <zoe@example.com>\nTo: staff@example.com\nDate: Tue, 03 Mar 2026 09:00:00 +0100\n\n"
        "The café shuts at five."
    )
    assert (document.title, document.metadata["date"], document.metadata["type"]) == ("Café ☕", "2026-03-03", "eml")


def test_attachments_are_read_or_named(read_as):
    forwarded = mail("Earlier", "First note.")
    forwarded.add_attachment(b"\0\1\2" * 50, "video", "mp4", filename="clip.mp4")
    message = mail("Files", "See these.")
    message.add_attachment(b"<h1>Rules</h1><p>No dogs.</p>", "application", "octet-stream", filename="rules.html")
    message.add_attachment(b"%PDF-1.7 rubbish", "application", "pdf", filename="broken.pdf")
    message.add_attachment(forwarded, filename="earlier.eml")
    document = read_as("a.eml", bytes(message))
    assert "See these.\n\n## Attachment: rules.html\n\n### Rules\n\nNo dogs." in document.text
    assert "### Earlier" in document.text
    assert document.text.endswith("First note.")
    damaged, video = document.warnings
    assert "broken.pdf is damaged" in damaged
    assert "clip.mp4" in video


@pytest.mark.parametrize(
    ("body", "encoding", "label"),
    [
        ("Отпуск составляет двадцать дней.", "koi8-r", "koi8-r"),
        ("Да", "utf-8", "koi8-r"),
        ("有給休暇です。", "iso2022_jp", "iso-2022-jp"),
    ],
)
def test_a_part_is_read_rightly_whatever_its_label(read_as, body, encoding, label):
    header = f"Content-Type: text/plain; charset={label}\n\n"
    assert read_as("a.eml", header.encode() + body.encode(encoding)).text == body


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_message_that_an_editor_saved_again(read_as, encoding):
    document = read_as("a.eml", "Subject: Café\n\nThe café shuts at five.".encode(encoding))
    assert document.text == "# Café\n\nThe café shuts at five."


def test_a_malformed_message(read_as):
    source = 'From: "\nTo: <a@[\nDate: soon\nContent-Type: text/plain; charset=unknown\n\nStill légible.'
    document = read_as("a.eml", source)
    assert document.text.endswith("Still légible.")
    assert "date" not in document.metadata


@pytest.mark.parametrize(
    ("body", "encoding", "label"),
    [("Łódź", "iso-8859-2", "iso-8859-2"), ("5 €", "iso-8859-15", "iso-8859-15"), ("“5 €”", "cp1252", "iso-8859-1")],
)
def test_a_few_letters_are_read_by_their_label(read_as, body, encoding, label):
    part = f"Content-Type: text/plain; charset={label}\n".encode()
    assert read_as("a.eml", part + b"\n" + body.encode(encoding)).text == body
    attached = part + b"Content-Disposition: attachment; filename=a.txt\n\n" + body.encode(encoding)
    assert read_as("a.eml", attached).text == f"## Attachment: a.txt\n\n{body}"


@pytest.mark.parametrize("name", ["a.mbox", "Inbox"])
def test_a_mailbox_gives_every_message_that_can_be_read(read_as, tmp_path, name):
    deep = mail("Deep", "Lost.")
    for _ in range(6):
        outer = mail("Deep", "Lost.")
        outer.add_attachment(deep)
        deep = outer
    encoded = mail("Boiler", "")
    encoded.set_content("It was serviced.", cte="base64")
    box = mailbox.mbox(tmp_path / "box")
    for message in (mail("Lease", "Hello.\n\nFrom May it is £9."), deep, encoded):
        box.add(message)
    box.close()
    document = read_as(name, (tmp_path / "box").read_bytes(), options=ReadOptions(max_nesting=5))
    kept = [block for block in document.text.split("\n\n") if not block.startswith("From: ")]
    assert kept == ["# Lease", "Hello.", "From May it is £9.", "# Boiler", "It was serviced."]
    assert [warning[:22] for warning in document.warnings] == ["Message 2 was not read"]


@pytest.mark.parametrize("name", ["a.msg", "a.doc"])
@pytest.mark.parametrize("body", [{"text_body": "The café shuts."}, {"html_body": "<p>The café <b>shuts</b>.</p>"}])
def test_an_outlook_message_with_attachments(read_as, name, body):
    people = {
        "sender": ("zoe@example.com", "Zoë Ek"),
        "to": [("ann@example.com", "Lee, Ann")],
        "cc": ["bo@example.com"],
    }
    message = msgforge.Message("Café ☕", **body, **people)
    message.attach_bytes("rates.csv", b"Site,Rate\nOslo,30\n").attach_bytes("broken.pdf", b"%PDF-1.7 rubbish")
    message.attach_bytes("earlier.msg", msgforge.Message("Earlier", text_body="First note.").as_bytes())
    document = read_as(name, message.as_bytes())
    assert document.text.startswith(
        '# Café ☕\n\nFrom: Zoë Ek <zoe@example.com>\nTo: "Lee, Ann" <ann@example.com>\nCc: bo@example.com'
    )
    assert "The café shuts.\n\n## Attachment: rates.csv\n\n| Site | Rate |" in document.text
    assert document.text.endswith("First note.")
    assert ["broken.pdf is damaged" in warning for warning in document.warnings] == [True]


def test_an_outlook_message_in_rich_text_with_another_dragged_into_it(read_as):
    file = _OleWriter()

    def store(storage, header_bytes, texts, rtf=b""):
        properties = _Props()
        for key, text in texts.items():
            properties.add_unicode(file, storage, key, text)
        if rtf:
            properties.add_binary(file, storage, 0x1009, compressed_rtf.compress(rtf))
        file.add_stream(storage, "__properties_version1.0", bytes(header_bytes - 8) + properties.build_sub_stream())

    attachment = file.add_storage(file.root, "__attach_version1.0_#00000000")
    store(file.root, 32, {0x37: "Outer"}, rb"{\rtf1\ansi See {\b this}.\par}")
    store(attachment, 8, {0x3001: "Earlier"})
    store(file.add_storage(attachment, "__substg1.0_3701000D"), 24, {0x37: "Inner", 0x1000: "First note."})
    text = read_as("a.msg", file.build()).text
    assert text.strip() == "# Outer\n\nSee this.\n\n## Attachment: Earlier\n\n### Inner\n\nFirst note."


def test_an_outlook_message_that_is_cut_short(read_as):
    with pytest.raises(ReadError, match="damaged"):
        read_as("a.msg", msgforge.Message("Lift", text_body="Booked.").as_bytes()[:700])
