// The parts that every screen is made of.

import { shared, useAction } from "./state.js";
import { Check, CircleAlert, Copy, Globe, Lock, Search, X } from "./vendor/libraries.js";
import { h, htm, useEffect, useLayoutEffect, useRef, useState } from "./vendor/libraries.js";
import { audience, explain } from "./words.js";

export const html = htm.bind(h);

export function Icon({ of }) {
  return html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">${of.map(([tag, shape]) => h(tag, shape))}</svg>`;
}

/** A button that ignores a double click's second half, which may land on whatever has taken its place. */
export function Button({ icon, label, kind = "", type = "button", onClick, children, ...rest }) {
  const click = (event) => (event.detail > 1 ? event.preventDefault() : onClick?.(event));
  return html`
    <button type=${type} class="button ${kind} ${children ? "" : "bare"}" aria-label=${label} title=${label} onClick=${click} ...${rest}>
      ${icon && html`<${Icon} of=${icon} />`}${children}
    </button>`;
}

/** A button for a call to the server. A failure is shown as a toast. */
export function ActionButton({ action, ...rest }) {
  const { run, isBusy, error } = useAction(action);
  useEffect(() => void (error && toast.set(explain(error))), [error]);
  return html`<${Button} onClick=${() => run()} aria-busy=${isBusy} ...${rest} />`;
}

export function CopyButton({ text, icon = Copy, label = "Copy", children }) {
  const [isCopied, setCopied] = useState(false);
  async function copy() {
    // The clipboard's own interface is missing over plain HTTP.
    await (navigator.clipboard?.writeText(text()) ?? copyBySelection(text()));
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return html`
    <${ActionButton} kind="quiet" icon=${isCopied ? Check : icon} label=${isCopied ? "Copied" : label} action=${copy}
      children=${children && (isCopied ? "Copied" : children)} />`;
}

function copyBySelection(text) {
  const put = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", put, { once: true });
  document.execCommand("copy");
}

export function Problem({ error, retry, children }) {
  return html`
    <div class="problem" role="alert">
      <${Icon} of=${CircleAlert} /><p>${children ?? explain(error)}</p>
      ${retry && html`<${Button} onClick=${retry}>Retry<//>`}
    </div>`;
}

/** Shows what `useLoad` or `usePages` has: its error, and `children(data)` once there is data. */
export function Loaded({ from: { data, error, reload, more }, children }) {
  return html`
    ${error && html`<${Problem} error=${error} retry=${reload} />`}
    ${data ? children(data) : !error && html`<p class="loading" role="status">Loading…</p>`}
    ${more && html`<${Button} kind="quiet more" onClick=${more}>Show more<//>`}`;
}

export function Empty({ icon, title, children }) {
  return html`<div class="empty"><${Icon} of=${icon} /><h2>${title}</h2><p>${children}</p></div>`;
}

export function SearchBox({ label, value, onChange }) {
  return html`
    <label class="search">
      <${Icon} of=${Search} />
      <input type="search" aria-label=${label} placeholder=${label} maxlength="200" value=${value}
        onInput=${(event) => onChange(event.target.value)} />
    </label>`;
}

export function Audience({ allow }) {
  return html`
    <span class="chip ${allow.length ? "restricted" : ""}" title=${audience(allow)}>
      <${Icon} of=${allow.length ? Lock : Globe} /><span>${audience(allow)}</span>
    </span>`;
}

/** A modal form. It closes once `submit` has succeeded. */
export function Dialog({ title, confirm, kind = "primary", isReady = true, submit, close, children }) {
  const dialog = useRef();
  useLayoutEffect(() => dialog.current.showModal(), []);
  const dismiss = () => dialog.current.close();
  const { run, isBusy, error } = useAction(async () => {
    await submit();
    dismiss();
  });
  function onSubmit(event) {
    event.preventDefault();
    if (isReady) run();
  }
  return html`
    <dialog ref=${dialog} aria-label=${title} onClose=${close}>
      <form onSubmit=${onSubmit}>
        <h2 dir="auto">${title}</h2>
        <div class="dialog-body">${children}</div>
        ${error && html`<${Problem} error=${error} />`}
        <footer>
          <${Button} onClick=${dismiss}>Cancel<//>
          <${Button} type="submit" kind=${kind} disabled=${!isReady} aria-busy=${isBusy}>${confirm}<//>
        </footer>
      </form>
    </dialog>`;
}

const dialog = shared(null);
const toast = shared(null);
export const openDialog = (component, props) => dialog.set({ component, props });

/** The open dialog and the last toast. */
export function Overlays() {
  const [open, message] = [dialog.use(), toast.use()];
  return html`
    ${open && html`<${open.component} key=${open} ...${open.props} close=${() => dialog.get() === open && dialog.set(null)} />`}
    ${message && html`
      <div class="toast" role="alert">${message}<${Button} kind="quiet" icon=${X} label="Dismiss" onClick=${() => toast.set(null)} /></div>`}`;
}
