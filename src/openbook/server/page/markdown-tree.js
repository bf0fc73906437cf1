// Parses Markdown into a tree of plain values. It never makes HTML, so whatever a document holds stays text.
//
// A node is a string, or { tag, children } with any of `href`, `align` and `value`.

import { MarkdownIt, cjkFriendly } from "./vendor/libraries.js";

// Two characters that no text is meant to hold, which carry a highlight's ends through the parser.
const [MARK_ON, MARK_OFF] = ["\ufdd0", "\ufdd1"];
const MARKS = /([\ufdd0\ufdd1])/;
const LINE_MARKUP = /^(?:[\s#>*_|`~[]|[-+]\s|\d{1,9}[.)]\s)*/;
const TABLE_RULE = /^\s*\|?\s*:?-+:?\s*(?:\||$)/;

const parser = new MarkdownIt({ breaks: true, linkify: true }).use(cjkFriendly).disable(["reference", "code"]);
parser.linkify.set({ fuzzyLink: false }); // or README.md would be a site
parser.validateLink = () => true; // `linkTo` decides, so that a link which is refused still reads as its label
parser.normalizeLink = parser.normalizeLinkText = (address) => address;
parser.inline.ruler.before("emphasis", "literal", (state, isSilent) => {
  // Sums, paths and names are not emphasis: 2**8, src/**/a, __init__.
  const [run] = state.src.slice(state.pos, state.pos + 8).match(/^(?:\*+|__+)/) ?? [];
  if (!run) return false;
  const sides = (state.src[state.pos - 1] ?? " ") + (state.src[state.pos + run.length] ?? " ");
  if (run[0] === "*" && !/^(?:[a-z\d]{2}|\/[/.])$/i.test(sides)) return false;
  if (!isSilent) state.pending += run;
  state.pos += run.length;
  return true;
});

/** The blocks of a text. `ranges` are highlighted as `mark` nodes, and count code points, as the server does. */
export function parse(text, ranges = []) {
  const tokens = parser.parse(withTableHeaders(withMarks(text, ranges)), {});
  return build(tokens, { isMarking: false });
}

export const textOf = (node) => (typeof node === "string" ? node : node.children.map(textOf).join(""));
export const hasMark = (node) => node.tag === "mark" || Boolean(node.children?.some(hasMark));

function withMarks(text, ranges) {
  const clean = text.replace(/[\ufdd0\ufdd1]/g, "\ufffd");
  if (!ranges.length) return clean;
  const characters = [...clean];
  const between = (start, end) => characters.slice(start, end).join("");
  let [marked, copied] = ["", 0];
  for (const [start, end] of ranges.toSorted(([first], [second]) => first - second)) {
    if (end <= copied) continue;
    const quote = between(Math.max(start, copied), end);
    // The marks go inside the markup at either end, which would otherwise stop being markup.
    const [opening] = quote.match(LINE_MARKUP);
    const words = quote.slice(opening.length).replace(/[\s*_|`~]{1,200}$/, "");
    marked += between(copied, start) + opening + (words && MARK_ON + words + MARK_OFF) + quote.slice(opening.length + words.length);
    copied = end;
  }
  return marked + between(copied);
}

/** Gives rows that were quoted without their header an empty one, since Markdown knows no other table. */
function withTableHeaders(text) {
  const lines = text.split("\n");
  const isRow = (line) => /^\|.*\|\s*$/.test(line ?? "");
  let isInCode = false;
  return lines.map((line, index) => {
    if (/^\s*(?:```|~~~)/.test(line)) isInCode = !isInCode;
    if (isInCode || !isRow(line) || lines[index - 1]?.includes("|") || TABLE_RULE.test(lines[index + 1] ?? "")) return line;
    const columns = line.split(/(?<!\\)\|/).length - 2;
    return `\n${"| ".repeat(columns)}|\n${"| - ".repeat(columns)}|\n${line}`;
  }).join("\n");
}

function build(tokens, marking) {
  const open = [{ children: [] }];
  for (const token of tokens) {
    if (token.hidden) continue; // the paragraphs of a tight list
    if (token.nesting === 1) {
      open.push({ token, children: [] });
    } else if (token.nesting === -1) {
      const { token: opening, children } = open.pop();
      open.at(-1).children.push(element(opening, children, marking));
    } else {
      for (const node of leaves(token, marking)) open.at(-1).children.push(node);
    }
  }
  return open[0].children;
}

function element(token, children, marking) {
  // Items keep the numbers that they were written with, unless all have the same, which is Markdown for counting.
  if (token.tag === "ol" && children.every(({ value }) => value === children[0].value)) {
    for (const item of children.slice(1)) delete item.value;
  }
  if (token.tag === "li") return { tag: "li", children, value: token.info || undefined };
  if (token.tag !== "a") return { tag: token.tag, children, align: token.attrGet("style")?.split(":")[1] };
  marked(token.attrs.join(), marking); // a highlight may end in the address
  const href = linkTo(token.attrGet("href").split(MARKS).filter((part) => !MARKS.test(part)).join(""));
  return { tag: href ? "a" : "span", href, children };
}

export const linkTo = (address) => (/^(?:https?:\/\/|mailto:)/i.test(address ?? "") ? address : null);

function leaves(token, marking) {
  switch (token.type) {
    case "inline":
      return build(token.children, marking);
    case "softbreak":
    case "hardbreak":
    case "hr":
      return [{ tag: token.tag, children: [] }];
    case "code_inline":
      return [{ tag: "code", children: marked(token.content, marking) }];
    case "fence":
      marked(token.info, marking);
      return [{ tag: "pre", children: marked(token.content.replace(/\n$/, ""), marking) }];
    case "image": // never loaded, as that would tell its owner who reads what
      return marked(`![${token.content}](${token.attrGet("src").slice(0, 200)})`, marking);
    default: // a table's cell has no other way to break a line
      return token.content.split(/<br ?\/?>/).flatMap((line, index) => [...(index ? [{ tag: "br", children: [] }] : []), ...marked(line, marking)]);
  }
}

function marked(text, marking) {
  return text.split(MARKS).flatMap((part) => {
    if (part === MARK_ON || part === MARK_OFF) marking.isMarking = part === MARK_ON;
    else if (part) return marking.isMarking ? { tag: "mark", children: [part] } : part;
    return [];
  });
}
