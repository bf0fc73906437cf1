// The box that a question is typed in.

import { Button, html } from "../ui.js";
import { ArrowUp, Square, useLayoutEffect, useRef, useState } from "../vendor/libraries.js";

/** `stop` is set while an answer is on its way. `children` go beside the button. */
export function QuestionBox({ send, stop, maxLength = 8000, children }) {
  const [text, setText] = useState("");
  const field = useRef();
  useLayoutEffect(() => {
    if (matchMedia("(pointer: fine)").matches) field.current.focus(); // a phone's keyboard would cover the page
  }, []);
  useLayoutEffect(() => {
    field.current.style.height = "";
    if (text) field.current.style.height = `${field.current.scrollHeight}px`;
  }, [text]);

  function submit(event) {
    event.preventDefault();
    const question = field.current.value.trim();
    if (!question || stop) return;
    field.current.value = "";
    setText("");
    send(question);
  }
  const onKeyDown = (event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && submit(event);
  return html`
    <form class="question-box" onSubmit=${submit}>
      <textarea ref=${field} rows="1" dir="auto" aria-label="Question" placeholder="Ask a question" maxlength=${maxLength}
        enterkeyhint="send" onInput=${(event) => setText(event.target.value)} onKeyDown=${onKeyDown} />
      <div class="tools">${children}</div>
      ${stop
        ? html`<${Button} key="stop" kind="primary round" icon=${Square} label="Stop" onClick=${stop} />`
        : html`<${Button} key="ask" type="submit" kind="primary round" icon=${ArrowUp} label="Ask" disabled=${!text.trim()} />`}
    </form>`;
}
