// What is on screen is in the address, so that reload, Back and a link all work.
//
//   #/  #/c/ID  #/library  #/admin/TAB      and any of them with a source open:  ?doc=ID&at=START-END&check=…&page=N

import { shared } from "./state.js";

const MOST_RANGES = 200;

export const route = shared(parse());
addEventListener("hashchange", () => route.set(parse()));

function parse() {
  const [place, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [screen, ...rest] = place.split("/");
  const values = new URLSearchParams(query);
  const source = values.has("doc") && {
    id: values.get("doc"),
    ranges: [...(values.get("at") ?? "").matchAll(/(\d{1,9})-(\d{1,9})/g)].map(([, ...ends]) => ends.map(Number)),
    check: values.get("check"),
    page: Number.parseInt(values.get("page")) || null,
  };
  return { place, screen, item: decoded(rest.join("/")), source, query };
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function go(address, { replace = false, state = null } = {}) {
  history[replace ? "replaceState" : "pushState"](state, "", address);
  route.set(parse());
}

/** A short checksum of quotes, by which a link knows that its document has changed. */
export function checksum(quotes) {
  let sum = 0;
  for (const character of quotes.join("")) sum = (sum * 31 + character.codePointAt(0)) >>> 0;
  return sum.toString(36);
}

/** The address that opens a document over this screen, at some citations or passages. */
export function sourceAddress(id, cited = []) {
  const query = new URLSearchParams({ doc: id });
  const ranges = cited.slice(0, MOST_RANGES);
  if (ranges.length) {
    query.set("at", ranges.map(({ start, end }) => `${start}-${end}`).join("."));
    query.set("check", checksum(ranges.map(({ quote, text }) => quote ?? text)));
    if (ranges[0].page) query.set("page", ranges[0].page);
  }
  return `#/${route.get().place}?${query}`;
}

/** A source's address for a colleague: whole, and without this user's conversation. */
export const forSharing = (address) => new URL(address.replace(/^#[^?]*/, "#/"), location).href;

/** Opens a source. One that takes another's place adds no step, so one Back closes it. */
export function openSource(address) {
  const isOpen = Boolean(route.get().source);
  go(address, { replace: isOpen, state: isOpen ? history.state : { closesWithBack: true } });
}

export function closeSource() {
  if (history.state?.closesWithBack) {
    history.replaceState(null, ""); // so that a double click goes back once
    history.back();
  } else {
    go(`#/${route.get().place}`, { replace: true });
  }
}
