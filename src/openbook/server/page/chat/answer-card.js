// An answer in a conversation, with what its reader can do: copy it, see how it was found, and complain.

import { call } from "../api.js";
import { Markdown } from "../markdown.js";
import { forSharing, sourceAddress } from "../route.js";
import { useAction } from "../state.js";
import { Button, CopyButton, Problem, html } from "../ui.js";
import { Flag, Search, useLayoutEffect, useRef, useState } from "../vendor/libraries.js";
import { SourceLink } from "../viewer/source-link.js";
import { facts, plural } from "../words.js";
import { Answer } from "./answer.js";
import { asText, titleOf } from "./citations.js";

const addressOf = (cited) => forSharing(sourceAddress(cited[0].doc_id, cited));

export function AnswerCard({ turn, history }) {
  const { answer, within } = turn;
  const [open, setOpen] = useState(null);
  const toggle = (name, icon, label) => html`
    <${Button} kind="quiet" icon=${icon} aria-expanded=${open === name} onClick=${() => setOpen(open === name ? null : name)}>${label}<//>`;
  const tips = [within?.length ? "Ask all documents, and not only those that you chose." : html`Look through the <a href="#/library">library</a>.`];
  return html`
    <${Answer} answer=${answer} Link=${SourceLink} tips=${tips} />
    <div class="actions">
      <${CopyButton} label="Copy answer" text=${() => asText(answer, addressOf)}>Copy<//>
      ${toggle("found", Search, "How this was found")}
      ${toggle("complaint", Flag, "This answer is wrong")}
    </div>
    ${open === "found" && html`<${Found} answer=${answer} />`}
    ${open === "complaint" && html`<${Complaint} turn=${turn} history=${history} />`}`;
}

function Found({ answer: { passages, citations, closest, trace } }) {
  const isQuoted = (passage) => [...citations, ...(closest ? [closest] : [])].some(
    ({ doc_id, start, end }) => doc_id === passage.doc_id && start < passage.end && end > passage.start,
  );
  const searched = trace?.searched.map((query) => `“${query}”`).join(" and ");
  return html`
    <div class="panel found">
      <p>
        ${searched && `I searched for ${searched}. `}
        ${passages.length ? `I read ${plural(passages.length, "passage")}, shown here with the best match first.` : "There is no passage to show."}
      </p>
      <ol>
        ${passages.map((passage) => html`
          <li>
            <${SourceLink} cited=${[passage]}>${facts(titleOf(passage), passage.page && `page ${passage.page}`)}<//>
            ${isQuoted(passage) && html` <span class="chip good">Quoted</span>`}
            <div class="excerpt" tabindex="0"><${Markdown} text=${passage.text} /></div>
          </li>`)}
      </ol>
    </div>`;
}

function Complaint({ turn, history }) {
  const [answerable, setAnswerable] = useState(true);
  const [isSent, setSent] = useState(false);
  const form = useRef();
  useLayoutEffect(() => {
    form.current.scrollIntoView({ block: "nearest" });
    form.current.elements.answer.focus();
  }, []);
  const { run, isBusy, error } = useAction(async () => {
    const answer = answerable ? form.current.elements.answer.value : "";
    await call("POST", "v1/feedback", { question: turn.question, turn: turn.id, history, answerable, answer });
    setSent(true);
  });
  function submit(event) {
    event.preventDefault();
    run();
  }
  if (isSent) return html`<p class="panel" role="status">Saved. Thank you: an admin will look at it.</p>`;
  return html`
    <form class="panel complaint" ref=${form} onSubmit=${submit}>
      <label>The right answer, in a few words<input name="answer" dir="auto" maxlength="8000" required disabled=${!answerable} /></label>
      <label class="choice"><input type="checkbox" onChange=${({ target }) => setAnswerable(!target.checked)} />The documents don't say</label>
      ${error && html`<${Problem} error=${error} />`}
      <footer>
        <p class="hint">Admins will see your name, this question and its answer.</p>
        <${Button} type="submit" kind="primary" aria-busy=${isBusy}>Save<//>
      </footer>
    </form>`;
}
