// An answer, an unsure reply or a "not found", with its sources. The page and the widget both show these.

import { Markdown } from "../markdown.js";
import { Icon, html } from "../ui.js";
import { CircleAlert, CircleHelp, Search, useMemo } from "../vendor/libraries.js";
import { day, inPlainWords } from "../words.js";
import { PLACED, numbered, placeOf, titleOf } from "./citations.js";

const FLAG = /(\((?:unsupported|unverified)\b)/;

/** An answer that is on its way. Its markers wait for their final numbers. */
export function Writing({ text }) {
  if (!text) return html`<p class="loading">Searching the documents…</p>`;
  const prose = (piece) => piece.replace(/ ?(?:\[\d+\])+/g, "");
  return html`<div class="answer"><${Markdown} text=${inPlainWords(text)} prose=${prose} /></div>`;
}

/** `Link` is the component that opens some citations: it takes `cited`, and a link's own properties. */
export function Answer({ answer, Link, tips = [] }) {
  if (answer.outcome === "answered") return html`<${Answered} answer=${answer} Link=${Link} />`;
  const { closest } = answer;
  const isRefusal = /^I(?:'m not sure| found nothing)/.test(answer.text);
  return html`
    <div class="answer refusal">
      <p class="verdict"><${Icon} of=${closest ? CircleHelp : Search} /><span dir="auto">${inPlainWords(answer.text)}</span></p>
      ${closest && html`
        <figure class="closest">
          <figcaption>The closest text</figcaption>
          <${Markdown} text=${closest.quote} />
          <${Source} cited=${[closest]} Link=${Link} />
        </figure>`}
      ${isRefusal && html`
        <div class="tips">
          <h3>What to try</h3>
          <ul>
            ${closest && html`<li>Read the text above. It may answer you, but I could not be sure.</li>`}
            <li>Ask in other words, or name the document or policy.</li>
            ${tips.map((tip) => html`<li>${tip}</li>`)}
          </ul>
        </div>`}
    </div>`;
}

function Answered({ answer, Link }) {
  const { text, markers, sources } = useMemo(() => numbered(answer), [answer]);
  const flagged = (piece) => piece.split(FLAG).map((part, index) => (index % 2 ? html`<b class="flag">${part}</b>` : part));
  const marker = ({ label, cited }) => html`
    <${Link} class="citation" cited=${cited} aria-label="Source ${label}: ${titleOf(cited[0])}">${label}<//>`;
  const prose = (piece) => piece.split(PLACED).map((part, index) => (index % 2 ? markers[part] && marker(markers[part]) : flagged(part)));
  const unsupported = answer.verification?.claims.filter(({ supported }) => !supported) ?? [];
  return html`
    <div class="answer"><${Markdown} text=${text} prose=${prose} /></div>
    <${Notice} title="The documents disagree" items=${answer.conflicts.map(({ text, date, citation }) => html`
      <${Markdown} text=${text} /><${Link} cited=${[citation]}>${titleOf(citation)}, ${date ? day(date) : "undated"}<//>`)} />
    <${Notice} title="The documents don't support this part" items=${unsupported.map((claim) => html`<${Markdown} text=${claim.text} />`)} />
    ${answer.outdated && html`<p class="aside">A source has been edited since this answer. It still has the quoted text.</p>`}
    <ul class="sources" aria-label="Sources">${sources.map((source) => html`<li><${Source} ...${source} Link=${Link} /></li>`)}</ul>`;
}

function Source({ label, cited, Link }) {
  return html`
    <${Link} class="source" cited=${cited}>
      ${label && html`<span class="citation">${label}</span>`}
      <span><b dir="auto">${titleOf(cited[0])}</b><small>${placeOf(cited)}</small></span>
    <//>`;
}

function Notice({ title, items }) {
  return items.length > 0 && html`
    <div class="notice"><h3><${Icon} of=${CircleAlert} />${title}</h3><ul>${items.map((item) => html`<li>${item}</li>`)}</ul></div>`;
}
