// The foot of a conversation: the question, what to ask within, and what happens to a question.

import { Tree, withinOf } from "../library/tree.js";
import { me, useSettled } from "../state.js";
import { Button, Dialog, Icon, SearchBox, html, openDialog } from "../ui.js";
import { FileText, ListFilter, X, useState } from "../vendor/libraries.js";
import { keptFor, plural } from "../words.js";
import { QuestionBox } from "./question-box.js";
import { scope } from "./turns.js";

export function Composer({ send, stop }) {
  const within = scope.use();
  const days = me.get().keep_questions_days;
  const label = within.length > 1 ? plural(within.length, "source") : (within[0]?.name ?? "All documents");
  return html`
    <div class="column composer">
      <${QuestionBox} send=${send} stop=${stop}>
        <${Button} kind="pill ${within.length ? "chosen" : ""}" icon=${ListFilter} label="Ask within: ${label}" onClick=${() => openDialog(ScopeDialog)}>
          <span class="ellipsis">${label}</span>
        <//>
        ${within.length > 0 && html`<${Button} kind="quiet" icon=${X} label="Ask all documents" onClick=${() => scope.set([])} />`}
      <//>
      <p class="hint">
        ${days ? `Questions are kept for ${keptFor(days)}. Admins see unanswered ones, without your name.` : "Your questions are not kept."}
      </p>
    </div>`;
}

function ScopeDialog({ close }) {
  const [chosen, setChosen] = useState(scope.get());
  const [words, setWords] = useState("");
  function box(item) {
    const within = withinOf(item);
    const others = chosen.filter(({ key }) => key !== within.key);
    const onChange = ({ target }) => setChosen(target.checked ? [...others, within] : others);
    return html`<input type="checkbox" aria-label=${item.name} checked=${others.length < chosen.length} onChange=${onChange} />`;
  }
  const documentRow = (row) => html`
    <label class="row">${box(row)}<span class="name"><${Icon} of=${FileText} /><span dir="auto">${row.name}</span></span></label>`;
  const folderRow = (folder, toggle) => html`<div class="row">${box(folder)}${toggle}</div>`;
  return html`
    <${Dialog} title="Ask within" confirm=${chosen.length ? `Use ${plural(chosen.length, "source")}` : "Use all documents"}
      submit=${() => scope.set(chosen)} close=${close}>
      <${SearchBox} label="Filter by name" value=${words} onChange=${setWords} />
      <div class="picker"><${Tree} contains=${useSettled(words)} documentRow=${documentRow} folderRow=${folderRow} /></div>
    <//>`;
}
