// How a batch of uploads is going, and the questions that it has for the user.

import { Audience, Button, html } from "../ui.js";
import { X, useState } from "../vendor/libraries.js";
import { audience, day, facts, plural } from "../words.js";
import { batch, cancel, isMoving, isUnfinished, needsUser, update } from "./batch.js";

const ROWS_AT_FIRST = 8;
const OUTCOMES = { added: "added", replaced: "updated", unchanged: "already here", failed: "not added", cancelled: "cancelled" };

function summary(items) {
  const count = (test) => items.filter(test).length;
  if (items.some(isMoving)) return `Uploading ${count((item) => !isMoving(item)) + 1} of ${plural(items.length, "file")}`;
  const outcomes = Object.entries(OUTCOMES).map(([state, words]) => [count((item) => item.state === state), words]);
  return [...outcomes, [count(needsUser), "waiting for you"]].flatMap(([number, words]) => (number ? `${number} ${words}` : [])).join(", ");
}

/** A reminder on the other screens. */
export function BatchBadge() {
  const items = batch.use();
  return items.some(isUnfinished) && html`<a class="batch-badge" href="#/library">${summary(items)}</a>`;
}

export function BatchPanel() {
  const items = batch.use();
  const [showsAll, setShowsAll] = useState(false);
  if (!items.length) return null;
  const rank = (item) => (needsUser(item) ? 0 : item.state === "sending" ? 1 : item.reason ? 2 : 3);
  const rows = items.map((item, key) => ({ item, key })).sort((first, second) => rank(first.item) - rank(second.item));
  const existing = items.filter(({ state }) => state === "exists");
  return html`
    <section class="card batch" aria-label="Uploads">
      <header>
        <h2 aria-live="polite">${summary(items)}</h2>
        ${existing.length > 1 && html`
          <${Button} onClick=${() => update(existing, { ifExists: "replace" })}>Replace all ${existing.length}<//>
          <${Button} onClick=${() => update(existing, { ifExists: "keep_both" })}>Keep all<//>`}
        ${items.some(isUnfinished)
          ? html`<${Button} key="cancel" onClick=${cancel}>Cancel<//>`
          : html`<${Button} key="dismiss" kind="quiet" icon=${X} label="Dismiss uploads" onClick=${() => batch.set([])} />`}
      </header>
      ${items.some(isMoving) && html`<progress aria-label="Files done" max=${items.length} value=${items.filter((item) => !isMoving(item)).length} />`}
      <ul>${rows.slice(0, showsAll ? undefined : ROWS_AT_FIRST).map(({ item, key }) => html`<${Row} key=${key} item=${item} />`)}</ul>
      ${!showsAll && rows.length > ROWS_AT_FIRST && html`<${Button} kind="quiet more" onClick=${() => setShowsAll(true)}>Show all ${rows.length}<//>`}
    </section>`;
}

function Row({ item }) {
  const { file, folder, state, sent, reason, allow, mayRetry } = item;
  const isStored = ["added", "replaced", "unchanged"].includes(state);
  const progress = { waiting: "waiting", sending: sent < 1 ? `${Math.round(100 * sent)}%` : "reading…" };
  return html`
    <li class=${state}>
      <b dir="auto">${folder && `${folder}/`}${file.name}</b>
      <span class="outcome">${isStored && html`<${Audience} allow=${allow} />`}<span>${OUTCOMES[state] ?? progress[state]}</span></span>
      ${(isStored || state === "failed") && reason && html`
        <div class="detail"><p>${reason}</p>${state === "failed" && mayRetry && html`<${Button} onClick=${() => update([item])}>Retry<//>`}</div>`}
      ${state === "exists" && html`<${Exists} item=${item} />`}
      ${state === "locked" && html`<${Locked} item=${item} />`}
    </li>`;
}

function Exists({ item }) {
  const about = ({ uploader, stored, allow }) => facts(uploader && `from ${uploader}`, stored && day(stored), `for ${audience(allow)}`);
  const changesAudience = item.existing.some(({ allow }) => audience(allow.toSorted()) !== audience(item.allow.toSorted()));
  return html`
    <div class="detail">
      <p>
        A file of this name is here (${item.existing.map(about).join("; ")}). Replace, or keep both?
        ${changesAudience && ` Yours will be for ${audience(item.allow)}.`}
      </p>
      <${Button} onClick=${() => update([item], { ifExists: "replace" })}>Replace<//>
      <${Button} onClick=${() => update([item], { ifExists: "keep_both" })}>Keep both<//>
      <${Button} kind="quiet" onClick=${() => update([item], { state: "cancelled" })}>Skip<//>
    </div>`;
}

function Locked({ item }) {
  function submit(event) {
    event.preventDefault();
    update([item], { password: event.target.elements.password.value });
  }
  return html`
    <form class="detail" onSubmit=${submit}>
      <p>${item.isPasswordWrong ? "That password did not open it." : "This file is locked."} Its text will be readable by ${audience(item.allow)}.</p>
      <input name="password" type="password" autocomplete="off" placeholder="Password" aria-label="Password for ${item.file.name}" required />
      <${Button} type="submit">Unlock<//>
      <${Button} kind="quiet" onClick=${() => update([item], { state: "cancelled" })}>Skip<//>
    </form>`;
}
