// The admin's view.

import { html } from "../ui.js";
import { Audit } from "./audit.js";
import { Complaints } from "./complaints.js";
import { Gaps } from "./gaps.js";
import { Sources } from "./sources.js";
import { Usage } from "./usage.js";

const TABS = new Map([
  ["sources", ["Sources", Sources]],
  ["gaps", ["Gaps", Gaps]],
  ["complaints", ["Complaints", Complaints]],
  ["usage", ["Usage", Usage]],
  ["audit", ["Audit log", Audit]],
]);

export function Admin({ tab }) {
  const current = TABS.has(tab) ? tab : "sources";
  const [, Tab] = TABS.get(current);
  return html`
    <div class="scroller">
      <div class="column wide admin">
        <header class="heading"><h1>Admin</h1></header>
        <nav class="tabs" aria-label="Admin">
          ${[...TABS].map(([name, [label]]) => html`<a href="#/admin/${name}" aria-current=${name === current && "page"}>${label}</a>`)}
        </nav>
        <${Tab} />
      </div>
    </div>`;
}
