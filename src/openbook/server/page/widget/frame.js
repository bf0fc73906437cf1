// The assistant as a help site's visitor sees it. It sends no key and no cookie, and stores nothing.

import { Answer, Writing } from "../chat/answer.js";
import { QuestionBox } from "../chat/question-box.js";
import { linkTo } from "../markdown-tree.js";
import { useEvent, useLoad } from "../state.js";
import { Empty, Problem, html } from "../ui.js";
import { MessageCircle, render, useLayoutEffect, useRef, useState } from "../vendor/libraries.js";
import { keptFor } from "../words.js";

const TURNS_OF_HISTORY = 5;

async function call(address, options) {
  const request = { credentials: "omit", headers: { "Content-Type": "application/json" }, ...options };
  const response = await fetch(address, request).catch(() => ({ status: 0 }));
  if (!response.ok) throw Object.assign(new Error("That could not be asked."), { status: response.status });
  return response.json();
}

/** A visitor cannot open the library, so a source leads to its own page on the web, if it has one. */
function Link({ cited: [{ url }], "aria-label": label, ...rest }) {
  return linkTo(url) ? html`<a href=${url} target="_blank" rel="noopener" aria-label=${label} ...${rest} />` : html`<span ...${rest} />`;
}

function Widget() {
  const [turns, setTurns] = useState([]);
  const about = useLoad(() => call("v1/widget"), []).data;
  const scroller = useRef();
  useLayoutEffect(() => scroller.current.scrollTo({ top: scroller.current.querySelector("article:last-of-type")?.offsetTop }), [turns.length]);
  useEvent("keydown", ({ key }) => key === "Escape" && parent.postMessage("close", "*"));

  async function ask(question, earlier = turns) {
    const history = earlier.filter(({ answer }) => answer).slice(-TURNS_OF_HISTORY).flatMap((turn) => [
      { role: "user", content: turn.question },
      { role: "assistant", content: turn.answer.text },
    ]);
    const controller = new AbortController();
    setTurns([...earlier, { question, stop: () => controller.abort() }]);
    const asking = call("v1/widget/ask", { method: "POST", body: JSON.stringify({ question, history }), signal: controller.signal });
    const outcome = await asking.then((answer) => ({ answer }), (error) => ({ error, isStopped: controller.signal.aborted }));
    setTurns([...earlier, { question, ...outcome }]);
  }
  const stop = turns.at(-1)?.stop;
  const retry = (turn) => !stop && (() => ask(turn.question, turns.filter((other) => other !== turn)));
  return html`
    <main class="widget">
      <h1>Ask a question</h1>
      <div class="scroller" ref=${scroller} tabindex="0" role="log" aria-label="Conversation">
        <div class="column conversation">
          ${!turns.length && html`<${Empty} icon=${MessageCircle} title="How can we help?">Answers come from our own documents, and show their source.<//>`}
          ${turns.map((turn) => html`
            <article class="turn">
              <h2 class="question" dir="auto">${turn.question}</h2>
              ${turn.stop && html`<${Writing} text="" />`}
              ${turn.error && html`<${Problem} error=${turn.error} retry=${retry(turn)} children=${turn.isStopped ? "You stopped this answer." : null} />`}
              ${turn.answer && html`<${Answer} answer=${turn.answer} Link=${Link} />`}
            </article>`)}
        </div>
      </div>
      <div class="column composer">
        <${QuestionBox} send=${(question) => ask(question)} stop=${stop} maxLength=${1000} />
        <p class="hint">
          ${about && (about.keep_questions_days ? `Unanswered questions are kept for ${keptFor(about.keep_questions_days)}, without your name.` : "Your questions are not kept.")}
        </p>
      </div>
    </main>`;
}

render(html`<${Widget} />`, document.body);
