// Answers that users called wrong. Those that are accepted make a test set.

import { call, download, path } from "../api.js";
import { Answer } from "../chat/answer.js";
import { usePages } from "../state.js";
import { ActionButton, Button, Empty, Icon, Loaded, html } from "../ui.js";
import { Check, Download, EyeOff, Flag, useState } from "../vendor/libraries.js";
import { SourceLink } from "../viewer/source-link.js";
import { facts, moment } from "../words.js";

const STATES = { open: "Open", accepted: "In the test set", dismissed: "Dismissed" };

export function Complaints() {
  const [state, setState] = useState("open");
  const loaded = usePages((offset) => path("admin/feedback", null, { state, offset }), "feedback");
  return html`
    <p class="lead">Accept a complaint to add it to the test set. Export that, and <code>openbook eval</code> tells you whether each is now answered right.</p>
    <div class="filters">
      <div class="segments" role="group" aria-label="Show">
        ${Object.entries(STATES).map(([name, label]) => html`<${Button} aria-pressed=${name === state} onClick=${() => setState(name)}>${label}<//>`)}
      </div>
      <${ActionButton} icon=${Download} action=${() => download("v1/admin/feedback/export")}>Export test set<//>
    </div>
    <${Loaded} from=${loaded}>${({ feedback }) => feedback.length
      ? html`<ul class="cards">${feedback.map((each) => html`<${Complaint} key=${each.id} ...${each} reload=${loaded.reload} />`)}</ul>`
      : html`<${Empty} icon=${Flag} title="None here">Users send these with “This answer is wrong”.<//>`}
    <//>`;
}

function Complaint({ id, time, sender, state, question, restricted, answerable, answer, given, reload }) {
  const setTo = (next) => () => call("PATCH", path("admin/feedback", id), { state: next }).then(reload);
  return html`
    <li class="card complaint-card">
      <div class="titles"><h2 dir="auto">${question}</h2><p>${facts(sender, moment(time))}</p></div>
      ${restricted
        ? html`<p class="aside"><${Icon} of=${EyeOff} /><span>This is about a document outside your groups. An admin who can see it can review it.</span></p>`
        : html`
          <div class="compare">
            <div>
              <h3>The answer that was given</h3>
              ${given ? html`<${Answer} answer=${given} Link=${SourceLink} />` : html`<p class="hint">It was not kept, or its source has changed.</p>`}
            </div>
            <div><h3>The right answer, they say</h3><p dir="auto">${answerable ? answer : "The documents don't say."}</p></div>
          </div>
          <footer>
            ${state === "open"
              ? html`
                <${ActionButton} kind="quiet" action=${setTo("dismissed")}>Dismiss<//>
                <${ActionButton} kind="primary" icon=${Check} action=${setTo("accepted")}>Accept into test set<//>`
              : html`<${ActionButton} action=${setTo("open")}>Reopen<//>`}
          </footer>`}
    </li>`;
}
