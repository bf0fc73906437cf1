// The pages of a PDF or a scan, one at a time, as the server draws them.

import { path, send } from "../api.js";
import { useLoad } from "../state.js";
import { Button, Icon, Problem, html } from "../ui.js";
import { ChevronLeft, ChevronRight, ZoomIn, ZoomOut, useEffect, useRef, useState } from "../vendor/libraries.js";

const CANNOT_BE_DRAWN = [404, 409, 422, 502];

export function Pages({ found, ranges, first, onFailure, children }) {
  const count = found.pages.length;
  const [wanted, setNumber] = useState(first ?? 1);
  const number = Math.max(1, Math.min(wanted, count));
  const [isZoomed, setZoomed] = useState(false);
  const onPage = ranges.filter(([start, end]) => start < (found.pages[number] ?? Infinity) && end > found.pages[number - 1]);
  const address = path("pages", found.id, { page: number });
  const query = new URLSearchParams(onPage.flatMap(([start, end]) => [["start", start], ["end", end]]));
  const { data: picture, error, reload } = useLoad(() => load(`${address}&${query}`, number), [number, found.text]);
  useEffect(() => () => picture && URL.revokeObjectURL(picture.url), [picture]);
  useEffect(() => void (CANNOT_BE_DRAWN.includes(error?.status) && onFailure()), [error]);

  const [desk, image] = [useRef(), useRef()];
  const showHighlight = () => desk.current.scrollTo({ top: (picture.top ?? 0) * image.current.height - desk.current.clientHeight / 3 });
  useEffect(() => void (image.current?.complete && showHighlight()), [isZoomed]);
  // These are plain buttons, as turning two pages is a double click.
  const turner = (step, icon, label) => html`
    <button class="button quiet bare" aria-label=${label} title=${label} disabled=${number + step < 1 || number + step > count}
      onClick=${() => setNumber(number + step)}><${Icon} of=${icon} /></button>`;
  return html`
    <div class="toolbar">
      ${children}
      <div class="pager">
        ${turner(-1, ChevronLeft, "Previous page")}<span role="status">Page ${number} of ${count}</span>${turner(1, ChevronRight, "Next page")}
      </div>
      <${Button} kind="quiet" icon=${isZoomed ? ZoomOut : ZoomIn} label=${isZoomed ? "Zoom out" : "Zoom in"} onClick=${() => setZoomed(!isZoomed)} />
    </div>
    ${picture?.number === number && onPage.length > 0 && picture.top === null && html`
      <p class="aside">The quote could not be marked on this page. It is highlighted under Text.</p>`}
    <div class="desk ${isZoomed ? "zoomed" : ""}" ref=${desk} tabindex="0" role="group" aria-label="Page" aria-busy=${!error && picture?.number !== number}>
      ${error && html`<${Problem} error=${error} retry=${reload} />`}
      ${picture
        ? html`<img ref=${image} src=${picture.url} alt="Page ${picture.number}${picture.top === null ? "" : ", with the quote highlighted"}" onLoad=${showHighlight} />`
        : !error && html`<p class="loading">Opening the page…</p>`}
    </div>`;
}

async function load(address, number) {
  const response = await send("GET", address);
  const top = response.headers.get("X-Openbook-Highlight-Top");
  return { number, url: URL.createObjectURL(await response.blob()), top: top && Number(top) };
}
