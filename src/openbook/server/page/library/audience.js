// Asks who may see something. Nothing is chosen for a colleague, so that "Everyone" is never an oversight.

import { me } from "../state.js";
import { Dialog, html } from "../ui.js";
import { useState } from "../vendor/libraries.js";
import { NOBODY, audience, groupName } from "../words.js";

const asGroup = (name) => (/^[^\s:@]+@\S+$/.test(name) ? `user:${name.toLowerCase()}` : name);

export function AudienceDialog({ initial, submit, ...dialog }) {
  const { groups: own, has_widget } = me.get();
  const start = initial ?? (own === null ? [] : null); // the owner is alone here
  const [kind, setKind] = useState(start && (start.length ? "some" : "everyone"));
  const [ticked, setTicked] = useState((start ?? []).filter((group) => group !== NOBODY));
  const [typed, setTyped] = useState("");
  const offered = [...new Set([...(own ?? []), ...(initial ?? [])])].filter((group) => group !== NOBODY);
  const named = typed.split(",").map((name) => asGroup(name.trim())).filter(Boolean);
  const allow = kind === "some" ? [...new Set([...ticked, ...named])] : [];
  const isLockedOut = own && allow.length > 0 && !allow.some((group) => own.includes(group));

  const option = (value, label, hint) => html`
    <label class="choice">
      <input type="radio" name="audience" checked=${kind === value} onChange=${() => setKind(value)} /><span>${label}<small>${hint}</small></span>
    </label>`;
  const tick = (group, isOn) => setTicked(isOn ? [...ticked, group] : ticked.filter((other) => other !== group));
  return html`
    <${Dialog} ...${dialog} isReady=${kind === "everyone" || allow.length > 0} submit=${() => submit(allow)}>
      <fieldset>
        <legend>Who can see this?</legend>
        ${option("everyone", "Everyone", has_widget ? "All who use Openbook, and any visitor of the help site" : "All who use Openbook")}
        ${option("some", "Only some people", "Groups, or people by their address")}
        ${kind === "some" && html`
          <div class="groups">
            ${offered.map((group) => html`
              <label class="choice">
                <input type="checkbox" checked=${ticked.includes(group)} onChange=${({ target }) => tick(group, target.checked)} />${groupName(group)}
              </label>`)}
            <label>Other groups or addresses<input placeholder="finance, ana@example.com" onInput=${({ target }) => setTyped(target.value)} /></label>
          </div>`}
      </fieldset>
      ${isLockedOut && html`<p class="aside">You are not in ${audience(allow)}, so you will not see it yourself.</p>`}
    <//>`;
}
