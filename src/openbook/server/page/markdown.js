// Shows a tree of Markdown.

import { parse, textOf } from "./markdown-tree.js";
import { CopyButton, html } from "./ui.js";
import { h, useMemo } from "./vendor/libraries.js";

const HAS_A_DIRECTION = new Set(["p", "ul", "ol", "blockquote", "td", "th"]);

/** `prose` may turn each piece of text that is not code into something else. */
export function Markdown({ text, prose }) {
  const blocks = useMemo(() => parse(text), [text]);
  return html`<${Blocks} blocks=${blocks} prose=${prose} />`;
}

export function Blocks({ blocks, prose = (text) => text }) {
  return html`<div class="markdown">${blocks.map((block) => shown(block, prose))}</div>`;
}

function shown(node, prose) {
  if (typeof node === "string") return prose(node);
  const { tag, href, align, value } = node;
  const isCode = tag === "pre" || tag === "code";
  const children = node.children.map((child) => shown(child, isCode ? (text) => text : prose));
  if (tag === "pre") {
    return html`
      <div class="code">
        <pre tabindex="0" dir="ltr"><code>${children}</code></pre>
        <${CopyButton} label="Copy code" text=${() => textOf(node)} />
      </div>`;
  }
  if (tag === "table") return html`<div class="table" tabindex="0" dir=${directionOf(node)}><table>${children}</table></div>`;
  if (tag === "thead" && !textOf(node).trim()) return null;
  if (tag === "th" && !textOf(node).trim()) return html`<td />`;
  if (tag === "a") return html`<a href=${href} title=${href} target="_blank" rel="noopener noreferrer">${children}</a>`;
  // A document's own levels would break the page's outline.
  if (/^h\d$/.test(tag)) return html`<h3 class=${tag} dir="auto">${children}</h3>`;
  return h(tag, { ...(HAS_A_DIRECTION.has(tag) && { dir: "auto" }), ...(value && { value }), class: align }, ...children);
}

// `dir="auto"` looks past children that have a direction of their own, as cells do.
const directionOf = (table) => (/^\P{L}*[\p{sc=Arabic}\p{sc=Hebrew}]/u.test(textOf(table.children[0])) ? "rtl" : "ltr");
