// The screens, the user's conversations, and who they are.

import { call, hasKey, path, setKey } from "./api.js";
import { conversationsVersion, forget, keepsConversations, scope } from "./chat/turns.js";
import { go, route } from "./route.js";
import { me, useEvent, usePages, useSettled } from "./state.js";
import { Button, Dialog, Icon, Loaded, SearchBox, html, openDialog } from "./ui.js";
import { BookOpen, Gauge, Library, LogOut, Plus, Trash2, useState } from "./vendor/libraries.js";

export function Sidebar({ close }) {
  const user = me.get();
  const { screen } = route.use();
  useEvent("keydown", ({ key }) => key === "Escape" && close());
  const link = (name, icon, label) => html`
    <a class="nav-link" href="#/${name}" aria-current=${screen === name && "page"} onClick=${close}><${Icon} of=${icon} />${label}</a>`;
  function startAnew() {
    scope.set([]);
    close();
  }
  return html`
    <div class="backdrop" onClick=${close} />
    <nav class="sidebar" aria-label="Main">
      <span class="brand"><span class="logo"><${Icon} of=${BookOpen} /></span>Openbook</span>
      <a class="button new" href="#/" onClick=${startAnew}><${Icon} of=${Plus} />New conversation</a>
      ${link("library", Library, "Library")}
      ${user.admin && link("admin", Gauge, "Admin")}
      ${keepsConversations() ? html`<${History} />` : html`<p class="history hint">Conversations are not kept.</p>`}
      ${user.name && html`
        <footer>
          <span class="avatar" aria-hidden="true">${[...user.name][0].toUpperCase()}</span>
          <span class="ellipsis" title=${user.name}>${user.name}</span>
          <${SignOut} />
        </footer>`}
    </nav>`;
}

function SignOut() {
  function dropKey() {
    setKey(null);
    location.assign(location.pathname);
  }
  if (hasKey()) return html`<${Button} kind="quiet" icon=${LogOut} label="Sign out" onClick=${dropKey} />`;
  return me.get().kind === "user" && html`
    <form method="post" action="auth/logout"><${Button} type="submit" kind="quiet" icon=${LogOut} label="Sign out" /></form>`;
}

function History() {
  const [words, setWords] = useState("");
  const contains = useSettled(words);
  const list = usePages((offset) => path("conversations", null, { contains, offset }), "conversations", [conversationsVersion.use()]);
  return html`
    <h2>Conversations</h2>
    <${SearchBox} label="Search conversations" value=${words} onChange=${setWords} />
    <div class="history">
      <${Loaded} from=${list}>${({ conversations }) => conversations.length
        ? html`<ul>${conversations.map((each) => html`<${Entry} key=${each.id} ...${each} />`)}</ul>`
        : html`<p class="hint">${contains ? "None has those words." : "What you ask will be listed here."}</p>`}
      <//>
    </div>`;
}

function Entry({ id, title }) {
  const { screen, item } = route.use();
  const isOpen = screen === "c" && item === id;
  async function remove() {
    await call("DELETE", path("conversations", id));
    forget(id);
    if (isOpen) go("#/", { replace: true });
  }
  const confirm = () => openDialog(Dialog, {
    title: "Delete this conversation?", confirm: "Delete", kind: "danger", submit: remove, children: html`<p dir="auto">${title}</p>`,
  });
  return html`
    <li>
      <a class="nav-link" href="#/c/${encodeURIComponent(id)}" aria-current=${isOpen && "page"} onClick=${() => isOpen || scope.set([])}>
        <span class="ellipsis" dir="auto">${title}</span>
      </a>
      <${Button} kind="quiet" icon=${Trash2} label="Delete conversation: ${title.slice(0, 60)}" onClick=${confirm} />
    </li>`;
}
