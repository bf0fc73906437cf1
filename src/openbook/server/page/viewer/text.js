// A document's text, from a little before its first highlight. More is drawn on request, as a document may be a book.

import { hasMark, parse } from "../markdown-tree.js";
import { Blocks } from "../markdown.js";
import { Button, html } from "../ui.js";
import { useLayoutEffect, useMemo, useRef, useState } from "../vendor/libraries.js";

const STEP = 200;
const ROWS_IN_A_PART = 100;

export function Text({ found, ranges }) {
  const blocks = useMemo(() => {
    const shifted = ranges.map((range) => range.map((offset) => offset - found.start)).filter(([start]) => start >= 0);
    return parse(found.text, shifted).flatMap(inParts);
  }, [found.text]);
  const first = useMemo(() => Math.max(0, blocks.findIndex(hasMark)), [blocks]);
  const [[before, after], setReach] = useState([STEP / 2, STEP]);
  const [from, to] = [reach(blocks, first, -1, before), reach(blocks, first, 1, after) + 1];
  const sheet = useRef();
  useLayoutEffect(() => sheet.current.querySelector("mark")?.scrollIntoView({ block: "center" }), []);
  const more = (label, next) => html`<${Button} kind="more" onClick=${() => setReach(next)}>${label}<//>`;
  const rest = html`<p class="hint">Download the document to read the rest.</p>`;
  return html`
    <div class="sheet" ref=${sheet} tabindex="0" role="group" aria-label="Text">
      ${from > 0 ? more("Show earlier text", [before + STEP, after]) : found.start > 0 && rest}
      <${Blocks} blocks=${blocks.slice(from, to)} />
      ${to < blocks.length ? more("Show more", [before, after + STEP]) : found.end < found.length && rest}
    </div>`;
}

const rowsOf = (block) => (block.tag === "table" && block.children[1]?.children) || [];

/** Cuts a long table into tables that each have its header. */
function inParts(block) {
  const rows = rowsOf(block);
  if (rows.length <= ROWS_IN_A_PART) return [block];
  return Array.from({ length: Math.ceil(rows.length / ROWS_IN_A_PART) }, (_, part) => {
    const body = { tag: "tbody", children: rows.slice(part * ROWS_IN_A_PART, (part + 1) * ROWS_IN_A_PART) };
    return { ...block, children: [block.children[0], body] };
  });
}

/** The index of the block that lies this many paragraphs or rows from another. */
function reach(blocks, index, direction, distance) {
  for (let passed = 0; passed < distance && blocks[index + direction]; passed += rowsOf(blocks[index]).length || 1) {
    index += direction;
  }
  return index;
}
