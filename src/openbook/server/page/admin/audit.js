// Who changed what, and who signed in.

import { path } from "../api.js";
import { usePages } from "../state.js";
import { Empty, Loaded, html } from "../ui.js";
import { FileText } from "../vendor/libraries.js";
import { audience, facts, moment } from "../words.js";

const ACTIONS = {
  added: "added",
  replaced: "replaced",
  removed: "deleted",
  changed_documents: "changed documents",
  changed_access: "changed who can see",
  removed_rule: "removed the rule for",
  synced: "synced",
  removed_source: "removed the source",
  created_key: "created the key",
  revoked_key: "revoked the key",
  signed_in: "signed in",
  signed_out: "signed out",
  reviewed_complaint: "reviewed a complaint",
  dismissed_gap: "dismissed a gap",
};

export function Audit() {
  const loaded = usePages((offset) => path("admin/audit", null, { offset }), "events");
  return html`
    <${Loaded} from=${loaded}>${({ events }) => events.length
      ? html`<ol class="card events">${events.map((event) => html`<${Event} ...${event} />`)}</ol>`
      : html`<${Empty} icon=${FileText} title="Nothing yet">Writes, changes of access and sign-ins are listed here.<//>`}
    <//>`;
}

function Event({ time, actor, action, subject, details }) {
  return html`
    <li>
      <time datetime=${time}>${moment(time)}</time>
      <p>
        <b>${actor ?? "The owner"}</b> ${ACTIONS[action] ?? action} ${subject === null ? html`<i>something outside your groups</i>` : html`<b dir="auto">${subject}</b>`}
        <small>${described(details)}</small>
      </p>
    </li>`;
}

function described({ allow, before, groups, state, ...rest }) {
  const counts = ["added", "updated", "removed"].map((name) => rest[name] && `${rest[name]} ${name}`);
  const rights = ["write", "admin", "delegate"].filter((name) => rest[name]);
  const access = allow && (before ? `from ${audience(before)} to ${audience(allow)}` : `for ${audience(allow)}`);
  return facts(access, groups?.length && `in ${audience(groups)}`, ...rights, ...counts, state);
}
