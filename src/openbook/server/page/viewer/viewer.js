// An open source: its own pages if it is a PDF or a scan, and its text otherwise.

import { download, get, path } from "../api.js";
import { linkTo } from "../markdown-tree.js";
import { checksum, closeSource, forSharing, route } from "../route.js";
import { libraryVersion, useEvent, useLoad } from "../state.js";
import { ActionButton, Audience, Button, CopyButton, Empty, Icon, Loaded, html } from "../ui.js";
import { Download, ExternalLink, EyeOff, Link, X, useLayoutEffect, useMemo, useRef, useState } from "../vendor/libraries.js";
import { day, facts, nameOf } from "../words.js";
import { Pages } from "./pages.js";
import { Text } from "./text.js";

const CHARS_AROUND = 500_000;
const HAS_PICTURES = /^(?:pdf|png|jpe?g|tiff?|gif|bmp|webp|jp2|avif|p[bgp]m)$/;

export function Viewer({ source }) {
  const { query } = route.get();
  const [[first] = [0]] = source.ranges;
  const range = { start: Math.max(0, first - CHARS_AROUND), end: first + CHARS_AROUND };
  const loaded = useLoad(async () => ({ ...(await get(path("documents", source.id, range))), query }), [query, libraryVersion.use()]);
  const found = loaded.data;
  const panel = useRef();
  useLayoutEffect(() => {
    const opener = document.activeElement;
    panel.current.focus();
    return () => setTimeout(() => document.activeElement === document.body && opener.focus({ preventScroll: true }));
  }, []);
  useEvent("keydown", ({ key }) => key === "Escape" && !document.querySelector("dialog[open]") && closeSource());
  useEvent("focus", loaded.reload); // it may have been deleted from another tab

  const url = linkTo(found?.metadata.url);
  return html`
    <aside class="viewer" aria-label="Source" tabindex="-1" ref=${panel}>
      <header>
        <div class="titles">
          <h2 dir="auto">${found ? found.title || nameOf(found.id) : "Source"}</h2>
          ${found && html`<p><span>${facts(nameOf(found.id), found.metadata.date && day(String(found.metadata.date)))}</span><${Audience} allow=${found.allow} /></p>`}
        </div>
        ${url && html`<a class="button quiet bare" href=${url} target="_blank" rel="noopener noreferrer" aria-label="Open at its source" title="Open at its source"><${Icon} of=${ExternalLink} /></a>`}
        ${found && html`
          <${CopyButton} icon=${Link} label="Copy link" text=${() => forSharing(location.hash)} />
          <${DownloadButton} id=${found.id} isFile=${found.is_file} label="Download" />`}
        <${Button} kind="quiet" icon=${X} label="Close source" onClick=${closeSource} />
      </header>
      ${loaded.error?.status === 404
        ? html`<${Empty} icon=${EyeOff} title="This document is not available">It was removed, or it is not shared with you.<//>`
        : html`<${Loaded} from=${loaded}>${() => found.query === query && html`<${Content} key=${query} found=${found} source=${source} />`}<//>`}
    </aside>`;
}

/** Downloads the file that a document came from. One that was never a file is saved as its text. */
export function DownloadButton({ id, isFile, label }) {
  const action = () => download(isFile ? path("originals", id) : path("texts", id));
  return html`<${ActionButton} kind="quiet" icon=${Download} label=${label} action=${action} />`;
}

function Content({ found, source }) {
  const hasPictures = found.is_file && found.pages.length > 0 && HAS_PICTURES.test(found.metadata.type);
  const [mode, setMode] = useState(hasPictures ? "pages" : "text");
  const hasChanged = useMemo(() => source.check && source.check !== checksum(quotesIn(found, source.ranges)), [found.text]);
  const ranges = hasChanged ? [] : source.ranges;
  const switcher = hasPictures && mode !== "undrawn" && html`
    <div class="segments" role="group" aria-label="Show as">
      <${Button} aria-pressed=${mode === "pages"} onClick=${() => setMode("pages")}>Page<//>
      <${Button} aria-pressed=${mode === "text"} onClick=${() => setMode("text")}>Text<//>
    </div>`;
  return html`
    ${hasChanged && html`<p class="aside">This document has changed since it was quoted, so nothing is highlighted.</p>`}
    ${mode === "undrawn" && html`<p class="aside">Its pages cannot be shown, as the file is locked, changed or out of reach. This is its text.</p>`}
    ${mode === "pages"
      ? html`<${Pages} found=${found} ranges=${ranges} first=${source.page} onFailure=${() => setMode("undrawn")}>${switcher}<//>`
      : html`${switcher && html`<div class="toolbar">${switcher}</div>`}<${Text} found=${found} ranges=${ranges} />`}`;
}

function quotesIn({ text, start: offset }, ranges) {
  const characters = [...text];
  return ranges.map(([start, end]) => characters.slice(start - offset, end - offset).join(""));
}
