// Finds out who is here, and lays out the screen that the address names.

import { Admin } from "./admin/admin.js";
import { get, hasKey, setKey } from "./api.js";
import { Conversation } from "./chat/conversation.js";
import { IndexingNotice } from "./indexing.js";
import { BatchBadge } from "./library/batch-panel.js";
import { Library } from "./library/library.js";
import { route } from "./route.js";
import { Sidebar } from "./sidebar.js";
import { SignIn } from "./sign-in.js";
import { me, useEvent } from "./state.js";
import { Button, Overlays, Problem, html } from "./ui.js";
import { Menu, render, useEffect, useState } from "./vendor/libraries.js";
import { Viewer } from "./viewer/viewer.js";

const RETRY_MS = 3000;

function App() {
  const user = me.use();
  const [failure, setFailure] = useState(null);

  // Only a 401 signs a user out. After any other failure the key stays, and this tries again.
  const load = () => get("v1/me").then(me.set, (error) => error.status !== 401 && setFailure(error));
  useEffect(() => void load(), []);
  useEffect(() => {
    const timer = failure && failure.status !== 401 && !user && setTimeout(load, RETRY_MS);
    return () => clearTimeout(timer);
  }, [failure, user]);
  useEvent("signed-out", () => {
    const hadKey = hasKey();
    setKey(null);
    // A reload drops all that this user was shown, before someone else signs in.
    if (me.get() && failure?.status !== 401) location.reload();
    setFailure((last) => ({ status: 401, isKeyRefused: hadKey || last?.isKeyRefused }));
  });
  // After signing out, Back must not bring the page out of the browser's memory.
  useEvent("pageshow", ({ persisted }) => persisted && location.reload());

  if (user) return html`<${Layout} />`;
  if (failure?.status === 401) return html`<${SignIn} isKeyRefused=${failure.isKeyRefused} onKey=${load} />`;
  return failure && html`<main class="gate"><div class="card"><h1>Openbook</h1><${Problem} error=${failure} retry=${load} /></div></main>`;
}

function Layout() {
  const { place, screen, item, source, query } = route.use();
  const [isMenuOpen, setMenuOpen] = useState(false);
  useEffect(() => setMenuOpen(false), [place, query]);
  return html`
    <div class="layout ${source ? "with-source" : ""} ${isMenuOpen ? "with-menu" : ""}">
      <header class="topbar">
        <${Button} kind="quiet" icon=${Menu} label="Menu" aria-expanded=${isMenuOpen} onClick=${() => setMenuOpen(!isMenuOpen)} />
        <span class="brand">Openbook</span>
      </header>
      <${Sidebar} close=${() => setMenuOpen(false)} />
      <main>
        ${me.get().notice && html`<${Problem}>${me.get().notice}<//>`}
        <${IndexingNotice} />
        ${screen !== "library" && html`<${BatchBadge} />`}
        <${Screen} screen=${screen} item=${item} />
      </main>
      ${source && html`<${Viewer} key=${source.id} source=${source} />`}
    </div>
    <${Overlays} />`;
}

function Screen({ screen, item }) {
  if (screen === "library") return html`<${Library} />`;
  if (screen === "admin" && me.get().admin) return html`<${Admin} tab=${item} />`;
  return html`<${Conversation} id=${screen === "c" ? item : ""} />`;
}

render(html`<${App} />`, document.body);
