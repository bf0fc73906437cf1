import { openSource, sourceAddress } from "../route.js";
import { html } from "../ui.js";

/** A link that opens a document beside the screen: at some citations or passages, or by its `doc` id at the start. */
export function SourceLink({ cited = [], doc = cited[0].doc_id, ...rest }) {
  const href = sourceAddress(doc, cited);
  function open(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return; // a new tab
    event.preventDefault();
    openSource(href);
  }
  return html`<a href=${href} onClick=${open} ...${rest} />`;
}
