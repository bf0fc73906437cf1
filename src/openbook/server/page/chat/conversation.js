// One conversation, or the empty page before its first question.

import { go } from "../route.js";
import { libraryVersion, useLoad } from "../state.js";
import { Button, Empty, Icon, Problem, html } from "../ui.js";
import { EyeOff, ListFilter, MessageCircle, useEffect, useLayoutEffect, useRef } from "../vendor/libraries.js";
import { AnswerCard } from "./answer-card.js";
import { Writing } from "./answer.js";
import { Composer } from "./composer.js";
import { ask, conversations, historyBefore, newId, refresh } from "./turns.js";
import { Welcome } from "./welcome.js";

export function Conversation({ id }) {
  const turns = conversations.use().get(id) ?? [];
  const loaded = useLoad(async () => (id && (await refresh(id)), id), [id, libraryVersion.use()]);
  const asking = turns.find(({ state }) => state === "asking");
  const scroller = useRef();
  // Only a new question moves the page. An answer that arrives moves neither it nor the focus.
  useLayoutEffect(() => scroller.current.querySelector("article:last-of-type")?.scrollIntoView(), [turns.at(-1)?.key]);
  useEffect(() => {
    document.title = turns.length ? `${turns[0].question.slice(0, 60)} · Openbook` : "Openbook";
    return () => (document.title = "Openbook");
  }, [turns[0]?.question]);

  function send(question) {
    const target = id || newId();
    ask(target, question);
    if (!id) go(`#/c/${target}`);
  }
  const retry = (turn) => !asking && (() => ask(id, turn.question, turn));
  const isMissing = id && !turns.length && (loaded.error ? loaded.error.status === 404 : loaded.data === id);
  return html`
    <div class="scroller" ref=${scroller}>
      <div class="column conversation">
        ${id ? html`<h1 class="unseen">Conversation</h1>` : html`<${Welcome} ask=${send} />`}
        ${isMissing && html`<${Empty} icon=${MessageCircle} title="This conversation is not here">It was deleted, has expired, or is someone else's.<//>`}
        ${id && loaded.error && !isMissing && html`<${Problem} error=${loaded.error} retry=${loaded.reload} />`}
        ${turns.map((turn) => html`<${Turn} key=${turn.key} turn=${turn} history=${historyBefore(turns, turn.key)} retry=${retry(turn)} />`)}
      </div>
    </div>
    <${Composer} send=${send} stop=${asking?.stop} />`;
}

function Turn({ turn, history, retry }) {
  const { question, within, state, text, answer, error } = turn;
  return html`
    <article class="turn">
      <h2 class="question" dir="auto">${question}</h2>
      ${within?.length > 0 && html`<p class="within"><${Icon} of=${ListFilter} />In ${within.map(({ name }) => name).join(", ")}</p>`}
      <div aria-live="polite" aria-busy=${state === "asking"}>
        ${state === "asking" && html`<${Writing} text=${text} />`}
        ${state === "failed" && html`<${Problem} error=${error} retry=${retry} />`}
        ${state === "stopped" && html`<p class="aside">You stopped this answer. ${retry && html`<${Button} onClick=${retry}>Retry<//>`}</p>`}
        ${state === "done" && answer && html`<${AnswerCard} turn=${turn} history=${history} />`}
        ${state === "done" && !answer && html`
          <p class="aside">
            <${Icon} of=${EyeOff} /><span>This answer is hidden. Its source was removed or changed, or you no longer have access to it.</span>
            ${retry && html`<${Button} onClick=${retry}>Ask again<//>`}
          </p>`}
      </div>
    </article>`;
}
