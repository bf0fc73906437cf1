// The way in: through the company's provider, or with a key.

import { get, setKey } from "./api.js";
import { useLoad } from "./state.js";
import { Button, Icon, Loaded, Problem, html } from "./ui.js";
import { BookOpen } from "./vendor/libraries.js";

export function SignIn({ isKeyRefused, onKey }) {
  const methods = useLoad(() => get("auth/methods"), []);
  function submit(event) {
    event.preventDefault();
    setKey(event.target.elements.key.value.trim());
    onKey();
  }
  const keyForm = html`
    <form onSubmit=${submit}>
      <label>Your key<input name="key" type="password" autocomplete="current-password" required /></label>
      ${isKeyRefused && html`<${Problem}>That key is not valid. Ask your administrator for one.<//>`}
      <${Button} type="submit" kind="primary">Continue<//>
    </form>`;
  const login = `auth/login?${new URLSearchParams({ next: location.pathname + location.hash })}`;
  return html`
    <main class="gate">
      <div class="card">
        <span class="logo"><${Icon} of=${BookOpen} /></span>
        <h1>Openbook</h1>
        <p>Answers from your organisation's own documents.</p>
        <${Loaded} from=${methods}>${({ oidc }) => !oidc ? keyForm : html`
          <a class="button primary" href=${login}>Sign in</a>
          <details open=${isKeyRefused}><summary>I have a key</summary>${keyForm}</details>`}
        <//>
      </div>
    </main>`;
}
