// Browsing, uploading and deleting.

import { call, documentPath, upload } from "./api.js";
import { button, byId, errorLine, facts, make } from "./dom.js";
import { openDocument } from "./viewer.js";

let mayWrite = false;
let latest = 0;

export function allowUploads({ write, groups }) {
  mayWrite = write;
  byId("drop").hidden = !write;
  const own = groups ?? [];
  const audiences = [...(own.length > 1 ? [own] : []), ...own.map((group) => [group]), []];
  byId("audience").replaceChildren(...audiences.map((allow) => new Option(audience(allow), JSON.stringify(allow))));
}

const audience = (allow) => allow.join(", ") || "Everyone";

export async function listDocuments(offset = 0) {
  const turn = ++latest;
  try {
    const page = await call("GET", `v1/documents?${new URLSearchParams({ offset, contains: byId("filter").value })}`);
    if (turn !== latest) return;
    byId("listing")[offset ? "append" : "replaceChildren"](...page.documents.map(row));
    byId("count").textContent = `${page.total.toLocaleString()} document${page.total === 1 ? "" : "s"}`;
    byId("more").hidden = page.next_offset === null;
    byId("more").onclick = () => listDocuments(page.next_offset);
  } catch (error) {
    byId("count").replaceChildren(errorLine(error));
  }
}

function row({ id, title, allow, metadata }) {
  const name = button(title || id, "link", () => openDocument(id));
  const about = make("div", {}, name, make("small", {}, facts(id, metadata.date, audience(allow))));
  const remove = button("Delete", "quiet", async () => {
    const warning = metadata.source ? " Its file stays, and the next sync brings it back." : "";
    if (!confirm(`Delete ${id}?${warning}`)) return;
    try {
      await call("DELETE", documentPath(id));
      byId("filter").focus();
      listDocuments();
    } catch (error) {
      about.append(errorLine(error));
    }
  });
  remove.ariaLabel = `Delete ${id}`;
  return make("li", { className: "row" }, about, mayWrite && remove);
}

async function uploadAll(files) {
  const allow = byId("audience").value;
  const queue = Array.from(files, (file) => {
    const [bar, state] = [make("progress", { value: 0, ariaLabel: file.name }), make("small", {}, "Waiting")];
    byId("uploads").append(make("li", { className: "row" }, make("span", {}, file.name), bar, state));
    return { file, bar, state };
  });
  for (const { file, bar, state } of queue) {
    try {
      const report = await upload(file, allow, (share) => {
        if (share < 1) bar.value = share;
        else bar.removeAttribute("value");
        state.textContent = share < 1 ? `${Math.round(100 * share)}%` : "Reading";
      });
      state.textContent = facts(report.added.length ? "Added" : "Replaced", ...report.warnings);
      listDocuments();
    } catch (error) {
      Object.assign(state, { textContent: error.message, className: "error" });
    }
    bar.remove();
  }
}

byId("filter").oninput = () => listDocuments();
byId("choose").onclick = () => byId("files").click();
byId("files").onchange = ({ target }) => {
  uploadAll(target.files);
  target.value = "";
};
// On the whole window, since a file dropped beside the box would make the browser leave the page.
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", name === "dragover");
    if (name === "drop" && mayWrite && !byId("documents").hidden) uploadAll(event.dataTransfer.files);
  });
}
