// Each source's state, and "Sync now".

import { call, get, path } from "../api.js";
import { useLoad } from "../state.js";
import { ActionButton, Empty, Loaded, Problem, html } from "../ui.js";
import { Folder, RefreshCw, useEffect } from "../vendor/libraries.js";
import { facts, moment, plural } from "../words.js";

const POLL_MS = 1000;

export function Sources() {
  const loaded = useLoad(() => get("v1/admin/sources"), []);
  useEffect(() => {
    const timer = loaded.data?.sources.some(({ syncing }) => syncing) && setTimeout(loaded.reload, POLL_MS);
    return () => clearTimeout(timer);
  }, [loaded.data, loaded.error]);
  return html`
    <${Loaded} from=${loaded}>${({ sources }) => sources.length
      ? html`<ul class="cards">${sources.map((source) => html`<${Source} key=${source.name} source=${source} reload=${loaded.reload} />`)}</ul>`
      : html`<${Empty} icon=${Folder} title="No sources are synced">Add a folder, a site or a drive with <code>openbook index</code>. Uploads are in the library.<//>`}
    <//>`;
}

function Source({ source, reload }) {
  const { name, address, documents, last_sync, error, failed, skipped, unlisted, syncing } = source;
  const sync = () => call("POST", `${path("admin/sources", name)}/sync`).then(reload);
  return html`
    <li class="card">
      <header>
        <div class="titles">
          <h2 dir="auto">${name} <${State} ...${source} /></h2>
          <p>${facts(plural(documents, "document"), last_sync ? `synced ${moment(last_sync)}` : "never synced")}</p>
          <p class="address">${address ?? "Fed by a program"}</p>
        </div>
        ${address && html`<${ActionButton} icon=${RefreshCw} action=${sync} disabled=${Boolean(syncing)}>Sync now<//>`}
      </header>
      ${syncing && html`<progress aria-label=${syncing.task} ...${syncing.total && { max: syncing.total, value: syncing.done }} />`}
      ${error && !syncing && html`<${Problem}>${error}<//>`}
      <${Files} files=${failed} label="failed" open />
      <${Files} files=${skipped} label="skipped" />
      ${unlisted > 0 && html`<p class="hint">Left out and not listed here: ${plural(unlisted, "file")}. Those outside your groups are never named.</p>`}
    </li>`;
}

function State({ syncing, error, failed }) {
  if (syncing) return html`<span class="chip" role="status">${syncing.task}…</span>`;
  if (error) return html`<span class="chip bad">Sync failed</span>`;
  return failed.length ? html`<span class="chip restricted">Some files failed</span>` : html`<span class="chip good">Synced</span>`;
}

function Files({ files, label, open }) {
  return files.length > 0 && html`
    <details open=${open && files.length <= 10}>
      <summary>${plural(files.length, "file")} ${label}</summary>
      <ul class="lines">${files.map(({ path, reason }) => html`<li><b dir="auto">${path}</b> ${reason}</li>`)}</ul>
    </details>`;
}
