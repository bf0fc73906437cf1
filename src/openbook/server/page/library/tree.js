// The documents as a tree, whose folders load when they are opened. The caller says how a row looks.

import { path } from "../api.js";
import { libraryVersion, shared, usePages } from "../state.js";
import { Icon, Loaded, html } from "../ui.js";
import { ChevronRight, Folder } from "../vendor/libraries.js";
import { plural } from "../words.js";

/** Whether the user has opened or closed a folder, by its path. */
const opened = shared(new Map());

/** A folder or a document as something to ask within. */
export function withinOf(item) {
  const isFolder = "where" in item;
  return { key: isFolder ? `folder ${item.path}` : `document ${item.id}`, name: item.name, where: item.where ?? { doc_id: item.id } };
}

/** With `contains`, it lists the matching documents of all folders. `empty` is shown if there is nothing at all. */
export function Tree({ folder = "", contains = "", order = "name", documentRow, folderRow, empty }) {
  const list = usePages((offset) => path("library", null, { folder, contains, order, offset }), "documents", [libraryVersion.use()]);
  const branch = { order, documentRow, folderRow };
  return html`
    <${Loaded} from=${list}>${({ folders, documents }) => {
      if (!folders.length && !documents.length) return contains ? html`<p class="hint">No document's name has those words.</p>` : empty;
      return html`
        <ul class="tree">
          ${folders.map((each) => html`<${Branch} key=${each.path} folder=${each} isOpenAtFirst=${!folder && folders.length <= 3} ...${branch} />`)}
          ${documents.map((row) => html`<li key=${row.id}>${documentRow(row, Boolean(contains))}</li>`)}
        </ul>`;
    }}<//>`;
}

function Branch({ folder, isOpenAtFirst, ...branch }) {
  const isOpen = opened.use().get(folder.path) ?? isOpenAtFirst;
  const toggle = html`
    <button type="button" class="name folder" aria-expanded=${isOpen} onClick=${() => opened.set(opened.get().set(folder.path, !isOpen))}>
      <${Icon} of=${ChevronRight} /><${Icon} of=${Folder} /><span dir="auto">${folder.name}</span>
      <small>${plural(folder.documents, "document")}</small>
    </button>`;
  return html`<li>${branch.folderRow(folder, toggle)}${isOpen && html`<${Tree} folder=${folder.path} ...${branch} />`}</li>`;
}
