// The empty page: what is here, and what one might ask.

import { get } from "../api.js";
import { libraryVersion, me, useLoad } from "../state.js";
import { Button, Icon, Loaded, html } from "../ui.js";
import { BookOpen, MessageCircle, Upload } from "../vendor/libraries.js";
import { plural } from "../words.js";

const FOLDERS_NAMED = 4;

export function Welcome({ ask }) {
  const overview = useLoad(() => get("v1/overview"), [libraryVersion.use()]);
  return html`
    <div class="welcome">
      <span class="logo"><${Icon} of=${BookOpen} /></span>
      <h1>${overview.data?.documents === 0 ? "There are no documents yet" : "What would you like to know?"}</h1>
      <${Loaded} from=${overview}>${(data) => (data.documents ? html`<${Contents} ...${data} ask=${ask} />` : html`<${NoDocuments} />`)}<//>
    </div>`;
}

function Contents({ documents, folders, suggestions, ask }) {
  const names = folders.toSorted((first, second) => second.documents - first.documents).map(({ name }) => name);
  const listed = new Intl.ListFormat("en").format(names.length > FOLDERS_NAMED ? [...names.slice(0, FOLDERS_NAMED - 1), "more"] : names);
  return html`
    <p>Every answer comes from <a href="#/library">${plural(documents, "document")}</a>${listed && ` in ${listed}`}, and shows where it was found.</p>
    <ul class="suggestions" aria-label="Things to ask about">
      ${suggestions.map((text) => html`<li><${Button} icon=${MessageCircle} onClick=${() => ask(text)}><span dir="auto">${text}</span><//></li>`)}
    </ul>`;
}

function NoDocuments() {
  if (!me.get().write) return html`<p>None has been shared with you. Your administrator can add some.</p>`;
  return html`
    <p>Add policies, manuals or notes, and then ask about them here.</p>
    <a class="button primary" href="#/library"><${Icon} of=${Upload} />Add documents</a>`;
}
