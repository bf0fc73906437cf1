// Tells users that the documents are still being taken in, and how far that has come.

import { get } from "./api.js";
import { libraryChanged, me } from "./state.js";
import { html } from "./ui.js";
import { useEffect, useState } from "./vendor/libraries.js";

const POLL_MS = 3000;

export function IndexingNotice() {
  const [indexing, setIndexing] = useState(me.get().indexing);
  useEffect(() => {
    if (!indexing) return;
    const refresh = (user) => {
      setIndexing(user.indexing);
      if (!user.indexing) libraryChanged();
    };
    const timer = setTimeout(() => get("v1/me").then(refresh, () => setIndexing({ ...indexing })), POLL_MS);
    return () => clearTimeout(timer);
  }, [indexing]);
  if (!indexing) return null;
  const percent = indexing.percent === null ? "" : ` (${indexing.percent}%)`;
  const doing = indexing.task === "Reading files" ? "Reading the documents" : "Getting the documents ready";
  return html`<p class="batch-badge">${doing}${percent}. You can ask now, but an answer may be missed until this is done.</p>`;
}
