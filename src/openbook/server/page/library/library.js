// The library: browse, upload, and change what is there.

import { call, path } from "../api.js";
import { scope } from "../chat/turns.js";
import { go } from "../route.js";
import { libraryChanged, me, useSettled } from "../state.js";
import { Audience, Button, Dialog, Empty, Icon, SearchBox, html, openDialog } from "../ui.js";
import { FileText, FileUp, FolderUp, MessageCircle, Trash2, Upload, Users, useState } from "../vendor/libraries.js";
import { SourceLink } from "../viewer/source-link.js";
import { DownloadButton } from "../viewer/viewer.js";
import { day, facts, moment, plural } from "../words.js";
import { AudienceDialog } from "./audience.js";
import { BatchPanel } from "./batch-panel.js";
import { enqueue } from "./batch.js";
import { chooseFiles, droppedFiles } from "./files.js";
import { Tree, withinOf } from "./tree.js";

const ORDERS = { name: "Name", newest: "Newest first", oldest: "Oldest first", uploader: "Uploader" };

export function Library() {
  const [words, setWords] = useState("");
  const [order, setOrder] = useState("name");
  const [isOver, setOver] = useState(false);
  const mayWrite = me.get().write;
  function onDragOver(event) {
    event.preventDefault();
    setOver(mayWrite && event.dataTransfer.types.includes("Files"));
  }
  async function onDrop(event) {
    event.preventDefault();
    setOver(false);
    if (mayWrite) askForAudience(await droppedFiles(event.dataTransfer));
  }
  const empty = html`
    <${Empty} icon=${FileText} title="There are no documents yet">
      ${mayWrite ? "Drop files or folders here: PDF, Word, Excel, slides, web pages and more." : "None has been shared with you."}
    <//>`;
  return html`
    <div class="scroller drop ${isOver ? "over" : ""}" onDragOver=${onDragOver} onDragLeave=${() => setOver(false)} onDrop=${onDrop}>
      <div class="column wide library">
        <header class="heading">
          <h1>Library</h1>
          ${mayWrite && html`
            <${Button} kind="not-on-phones" icon=${FolderUp} onClick=${async () => askForAudience(await chooseFiles({ webkitdirectory: true }))}>Upload folder<//>
            <${Button} kind="primary" icon=${Upload} onClick=${async () => askForAudience(await chooseFiles({ multiple: true }))}>Upload files<//>`}
        </header>
        <${BatchPanel} />
        <div class="filters">
          <${SearchBox} label="Filter by name" value=${words} onChange=${setWords} />
          <select aria-label="Sort by" value=${order} onChange=${({ target }) => setOrder(target.value)}>
            ${Object.entries(ORDERS).map(([value, label]) => html`<option value=${value}>${label}</option>`)}
          </select>
        </div>
        <${Tree} contains=${useSettled(words)} order=${order} documentRow=${documentRow} folderRow=${folderRow} empty=${empty} />
      </div>
    </div>`;
}

function askForAudience(files) {
  if (!files.length) return;
  openDialog(AudienceDialog, {
    title: `Upload ${files.length === 1 ? files[0].file.name : plural(files.length, "file")}`,
    confirm: "Upload",
    submit: (allow) => enqueue(files.map((each) => ({ ...each, allow }))),
  });
}

function AskWithin({ item }) {
  function ask() {
    scope.set([withinOf(item)]);
    go("#/");
  }
  return html`<${Button} kind="quiet" icon=${MessageCircle} label="Ask within ${item.name}" onClick=${ask} />`;
}

const folderRow = (folder, toggle) => html`<div class="row">${toggle}<div class="row-actions"><${AskWithin} item=${folder} /></div></div>`;

function documentRow(row, showsFolder) {
  const { id, name, title, folder, allow, uploader, stored, source } = row;
  const mayChange = me.get().write && source === null;
  const hasOwnTitle = title && !name.toLowerCase().startsWith(title.toLowerCase());
  return html`
    <div class="row document">
      <${SourceLink} class="name" doc=${id}>
        <${Icon} of=${FileText} /><span><span dir="auto">${name}</span><small dir="auto">${facts(hasOwnTitle && title, showsFolder && folder)}</small></span>
      <//>
      <div class="row-facts">
        <span><${Audience} allow=${allow} /></span>
        <span class="ellipsis" title=${uploader}>${uploader ?? (source ? "Synced" : "Owner")}</span>
        <time datetime=${stored} title=${stored && moment(stored)}>${stored && day(stored)}</time>
      </div>
      <div class="row-actions">
        ${mayChange && row.is_upload && html`<${Button} kind="quiet" icon=${FileUp} label="New version of ${name}" onClick=${() => newVersion(row)} />`}
        ${mayChange && html`<${Button} kind="quiet" icon=${Users} label="Change who can see ${name}" onClick=${() => share(row)} />`}
        ${me.get().write && html`<${Button} kind="quiet" icon=${Trash2} label="Delete ${name}" onClick=${() => remove(row)} />`}
        <${DownloadButton} id=${id} isFile=${row.is_file} label="Download ${name}" />
        <${AskWithin} item=${row} />
      </div>
    </div>`;
}

async function newVersion({ id, allow }) {
  const files = await chooseFiles({});
  enqueue(files.map((each) => ({ ...each, replaces: id, allow })));
}

function share({ id, name, allow }) {
  const submit = (chosen) => call("PATCH", path("documents", id), { allow: chosen }).then(libraryChanged);
  openDialog(AudienceDialog, { title: name, confirm: "Save", initial: allow, submit });
}

function remove({ id, name, source }) {
  openDialog(Dialog, {
    title: `Delete ${name}?`,
    confirm: "Delete",
    kind: "danger",
    submit: () => call("DELETE", path("documents", id)).then(libraryChanged),
    children: html`
      <p>It will be gone for everyone, and answers that quote it will be hidden.</p>
      ${source && html`<p>It comes from “${source}”, and will come back unless it is deleted there too.</p>`}`,
  });
}
