// The questions that went unanswered, by subject.

import { call, path } from "../api.js";
import { me, usePages } from "../state.js";
import { ActionButton, Empty, Loaded, html } from "../ui.js";
import { Check, CircleHelp } from "../vendor/libraries.js";
import { day, keptFor, plural } from "../words.js";

export function Gaps() {
  const days = me.get().keep_questions_days;
  const loaded = usePages((offset) => path("admin/gaps", null, { offset }), "gaps");
  if (!days) return html`<${Empty} icon=${CircleHelp} title="Questions are not kept">Set <code>keep_questions_days</code> to see what goes unanswered.<//>`;
  return html`
    <p class="lead">What people asked in the last ${keptFor(days)} and got no answer to, grouped by meaning. Write about the top ones next. Nobody is named.</p>
    <${Loaded} from=${loaded}>${({ gaps }) => gaps.length
      ? html`<ol class="cards">${gaps.map((gap) => html`<${Gap} key=${gap.ids[0]} ...${gap} reload=${loaded.reload} />`)}</ol>`
      : html`<${Empty} icon=${Check} title="No gaps">No question has gone unanswered.<//>`}
    <//>`;
}

function Gap({ question, count, last_asked, wordings, ids, reload }) {
  const dismiss = () => call("POST", "v1/admin/gaps/dismiss", { ids }).then(reload);
  return html`
    <li class="card gap">
      <span class="count"><b>${count}</b><small>${count === 1 ? "time" : "times"}</small></span>
      <div class="titles">
        <h2 dir="auto">${question}</h2>
        <p>Last asked ${day(last_asked)}</p>
        ${wordings.length > 1 && html`
          <details>
            <summary>${plural(wordings.length, "wording")}</summary>
            <ul class="lines">${wordings.map((each) => html`<li dir="auto">${each.question}${each.count > 1 && html` <small>×${each.count}</small>`}</li>`)}</ul>
          </details>`}
      </div>
      <${ActionButton} kind="quiet" icon=${Check} label="Dismiss: ${question.slice(0, 60)}" action=${dismiss}>Dismiss<//>
    </li>`;
}
