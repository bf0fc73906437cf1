import json

import pytest

from openbook.errors import ReadError

TOOLS = [{"name": "Trowel", "tags": ["hand", "steel"], "size": {"cm": 30}}, {"name": "Sécateur", "sold": False}]
TOOLS_TEXT = "name: Trowel\ntags: hand, steel\nsize:\n  cm: 30\n\nname: Sécateur\nsold: false"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(TOOLS)),
        ("a.json", json.dumps(TOOLS, indent=2, ensure_ascii=False).encode("utf-16")),
        ("a.jsonl", "\r\n\r\n".join(map(json.dumps, TOOLS))),
        ("a.json", "\n".join(map(json.dumps, TOOLS))),
        ("export", json.dumps(TOOLS)),
        ("a.yaml", '- name: Trowel\n  tags: [hand, steel]\n  size: {cm: 30}\n- name: "S\\xe9cateur"\n  sold: false'),
    ],
)
def test_each_record_is_a_paragraph(read_as, name, content):
    assert read_as(name, content).text == TOOLS_TEXT


def test_values_stay_as_written(read_as):
    text = read_as("a.json", '{"price": 1.10, "id": 12345678901234567890123, "id": "again", "note": null}').text
    assert text == "price: 1.10\nid: 12345678901234567890123\nid: again\nnote: null"
    assert read_as("a.yml", "country: NO\nopens: 9:30\nzip: 012").text == "country: NO\nopens: 9:30\nzip: 012"


def test_large_parts_get_headings(read_as):
    document = read_as("a.json", json.dumps({"title": "Stock", "tools": TOOLS * 20, "owner": "Ann"}))
    assert document.title == "Stock"
    assert document.text.startswith(f"title: Stock\n\n# tools\n\n{TOOLS_TEXT}")
    assert document.text.endswith("# Other fields\n\nowner: Ann")


def test_lists_of_records_inside_a_record(read_as):
    text = read_as("a.json", '{"order": 7, "lines": [{"sku": "A", "n": 1}, {"sku": "B", "n": 2}]}').text
    assert text == "order: 7\n\nlines:\n  - sku: A\n    n: 1\n  - sku: B\n    n: 2"


def test_a_bad_line_is_kept_and_named(read_as):
    document = read_as("a.jsonl", '{"a": 1}\n{"a": "cut sho\n{"a": 3}\n')
    assert document.text == 'a: 1\n\n{"a": "cut sho\n\na: 3'
    assert "Line(s) 2:" in document.warnings[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '{\n  // why\n  "url": "a//b",\n}'),
        ("a.yaml", "# why\nport: 80"),
        ("a.yaml", "{{ if .Values.on }}\nport: 80\n{{ end }}"),
        ("a.yaml", "bucket: !Ref Logs"),
    ],
)
def test_comments_templates_and_tags_are_kept(read_as, name, content):
    assert read_as(name, content).text == f"```{name[2:]}\n{content}\n```"


def test_yaml_aliases_and_merges(read_as):
    text = read_as("a.yaml", "base: &b {port: 80, tls: off}\nlive: {<<: *b, tls: on}").text
    assert text.endswith("live:\n  tls: on\n  port: 80")


def test_xml(read_as):
    xml = """<?xml version="1.0" encoding="ISO-8859-1"?>
    <shop xmlns="urn:shop" xmlns:d="urn:d"><d:title>Café&nbsp;list</d:title>
      <tool id="1"><price currency="EUR">5</price><note>Keep <b>dry</b>, and <![CDATA[<oiled>]]>.</note></tool>
    </shop>"""
    document = read_as("a.xml", xml.encode("latin-1"))
    assert document.title == "Café list"
    assert document.text.endswith("tool:\n  id: 1\n  price: 5 (currency: EUR)\n  note: Keep dry, and <oiled>.")


def test_xml_opens_no_other_file(read_as, tmp_path):
    (other := tmp_path / "other.txt").write_text("private")
    (dtd := tmp_path / "a.dtd").write_text('<!ENTITY far "private">')
    entities = f'<!ENTITY own "Acme"><!ENTITY other SYSTEM "{other.as_uri()}">'
    document = read_as("a.xml", f'<!DOCTYPE a SYSTEM "{dtd.as_uri()}" [{entities}]><a>&own; &other;&far;</a>')
    assert document.text == "Acme &far;"
    assert "other.txt" in document.warnings[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.json", '{"a": [1, 2'), ("a.xml", "<a><b></a>"), ("a.yaml", "a: [1"), ("a.ipynb", '{"cells": [')],
)
def test_damaged(read_as, name, content):
    with pytest.raises(ReadError, match="damaged") as caught:
        read_as(name, content)
    assert caught.type is ReadError
