// A document's stored text, with its pages and one range highlighted.

import { call, documentPath } from "./api.js";
import { button, byId, errorLine, facts, make } from "./dom.js";

const AROUND = 30000; // characters fetched on each side
let opener = null;
let latest = 0;

export function openDocument(id, place = { start: 0, end: 0 }) {
  opener = document.activeElement;
  return show(id, place, place.start, place.end);
}

async function show(id, place, start, end) {
  const [turn, pane] = [++latest, byId("viewer-text")];
  const range = `start=${Math.max(0, start - AROUND)}&end=${end + AROUND}`;
  const found = await call("GET", `${documentPath(id)}?${range}`).catch((error) => error);
  if (turn !== latest) return;
  byId("viewer").hidden = false;
  byId("viewer-title").textContent = found.title || id;
  byId("viewer-facts").textContent = facts(id, place.page && `page ${place.page}`, found.metadata?.date);
  pane.focus();
  if (found instanceof Error) return pane.replaceChildren(errorLine(found));
  const further = (label, at) => button(label, "link further", () => show(id, place, at, at));
  const { parts, anchor } = pieces(found, place, start);
  pane.replaceChildren(
    ...(hasChanged(found, place) ? [errorLine(new Error("This document has changed since the answer."))] : []),
    ...(found.start > 0 ? [further("Earlier text", found.start)] : []),
    ...parts,
    ...(found.end < found.length ? [further("Later text", found.end)] : []),
  );
  pane.scrollTop = anchor ? anchor.offsetTop - pane.clientHeight / 3 : 0;
}

// The server counts code points, and JavaScript's strings count UTF-16 units.
const cutter = (found) => {
  const characters = Array.from(found.text);
  return (start, end) => characters.slice(start - found.start, end - found.start).join("");
};

function hasChanged(found, { start, end, quote }) {
  return quote !== undefined && found.start <= start && start <= found.end && cutter(found)(start, end) !== quote;
}

function pieces(found, place, focus) {
  const [cut, isMarked] = [cutter(found), !hasChanged(found, place)];
  const edges = [...new Set([found.start, found.end, focus, place.start, place.end, ...found.pages])]
    .filter((edge) => found.start <= edge && edge <= found.end)
    .sort((one, other) => one - other);
  const parts = [];
  let anchor = null;
  for (const [number, start] of edges.slice(0, -1).entries()) {
    const page = found.pages.lastIndexOf(start) + 1;
    if (page) parts.push(make("div", { className: "page" }, `Page ${page}`));
    const tag = isMarked && place.start <= start && start < place.end ? "mark" : "span";
    parts.push(make(tag, {}, cut(start, edges[number + 1])));
    if (start === focus) anchor = parts.at(-1);
  }
  return { parts, anchor };
}

function close() {
  if (byId("viewer").hidden) return;
  byId("viewer").hidden = true;
  opener?.focus();
}

byId("close-viewer").onclick = close;
addEventListener("keydown", (event) => event.key === "Escape" && close());
