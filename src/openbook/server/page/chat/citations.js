// The server numbers citations by their passages. A reader gets each document once, numbered from 1.

import { day, facts, inPlainWords, nameOf } from "../words.js";

const CODE = /(^ *(?:```|~~~)[^]*?(?:^ *(?:```|~~~)|$(?![^]))|`[^`\n]+`)/m;
const MARKER = /\[(\d{1,9})\]/g;
// A character that no text is meant to hold, around the place of a marker in `markers`.
export const PLACED = /\ufdd2(\d+)\ufdd2/g;

/** An answer's `text` with its markers placed, what each of those `markers` cites, and its `sources`. */
export function numbered({ text, citations }) {
  const byNumber = Map.groupBy(citations, ({ number }) => String(number));
  const numbers = [];
  const place = (marker, number) => (byNumber.has(number) ? `\ufdd2${numbers.push(number) - 1}\ufdd2` : marker);
  // A marker after a table's last bar would be a cell too many, which Markdown drops.
  const prose = (part) => part.replace(/^(\|.*\|) *((?:\[\d+\])+)$/gm, "$1\n\n$2").replace(MARKER, place);
  const placed = inPlainWords(text).split(CODE).map((part, index) => (index % 2 ? part : prose(part))).join("");

  const inOrder = [...numbers.map((number) => byNumber.get(number)[0]), ...citations];
  const ids = [...new Set(inOrder.map(({ doc_id }) => doc_id))];
  const sources = ids.map((id, index) => ({ label: index + 1, cited: citations.filter(({ doc_id }) => doc_id === id) }));
  const markers = numbers.map((number, index) => {
    // If each citation of a number has a marker, they stand in their own order. Otherwise a marker opens them all.
    const cited = byNumber.get(number);
    const hasOneEach = numbers.filter((other) => other === number).length === cited.length;
    const nth = numbers.slice(0, index).filter((other) => other === number).length;
    return { label: ids.indexOf(cited[0].doc_id) + 1, cited: hasOneEach ? [cited[nth]] : cited };
  });
  return { text: withoutRepeats(placed, markers), markers, sources };
}

/** Makes one marker of neighbours that cite the same document, so that none reads [1][1]. */
function withoutRepeats(text, markers) {
  return text.replace(/(?:\ufdd2\d+\ufdd2){2,}/g, (run) => {
    const byLabel = Map.groupBy(run.matchAll(PLACED), ([, index]) => markers[index].label);
    return [...byLabel.values()].map((same) => {
      const [[placed, first]] = same;
      markers[first].cited = same.flatMap(([, index]) => markers[index].cited);
      return placed;
    }).join("");
  });
}

export const titleOf = ({ title, doc_id }) => title || nameOf(doc_id);

/** Where some citations of one document are: its file, their pages and its date. */
export function placeOf(cited) {
  const [{ doc_id, title, date }] = cited;
  const pages = [...new Set(cited.flatMap(({ page }) => page ?? []))].sort((first, second) => first - second);
  return facts(title && nameOf(doc_id), pages.length && `page${pages.length > 1 ? "s" : ""} ${pages.join(", ")}`, date && day(date));
}

/** An answer and its sources, for pasting. `addressOf` gives a link to some citations. */
export function asText(answer, addressOf) {
  const { text, markers, sources } = numbered(answer);
  const line = (cited) => `${facts(titleOf(cited[0]), placeOf(cited))}\n${addressOf(cited)}`;
  const parts = [text.replace(PLACED, (_, index) => `[${markers[index].label}]`)];
  if (sources.length) parts.push(`Sources:\n${sources.map(({ label, cited }) => `[${label}] ${line(cited)}`).join("\n")}`);
  if (answer.closest) parts.push(`The closest text:\n${answer.closest.quote}`, line([answer.closest]));
  return parts.join("\n\n");
}
