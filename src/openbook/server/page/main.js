// Signing in, and moving between the two pages.

import { call, hasKey, setKey } from "./api.js";
import "./conversation.js";
import { allowUploads, listDocuments } from "./documents.js";
import { byId, facts } from "./dom.js";

let me = null;

function showPage() {
  const page = me && (location.hash === "#documents" ? "documents" : "ask");
  for (const name of ["ask", "documents"]) {
    byId(name).hidden = name !== page;
    document.querySelector(`nav a[href="#${name}"]`).ariaCurrent = name === page ? "page" : null;
  }
  document.querySelector("nav").hidden = !me;
  byId("sign-in").hidden = Boolean(me);
  byId("sign-out").hidden = !me || !hasKey();
  byId("who").textContent = me ? facts(me.name, me.groups?.join(", ")) : "";
  if (page === "documents") listDocuments();
  else byId(me ? "question" : "key").focus();
}

async function signIn() {
  try {
    me = await call("GET", "v1/me");
    allowUploads(me);
  } catch (error) {
    const refusal = hasKey() ? "That key is not valid. It may have been revoked." : "";
    byId("sign-in-error").textContent = error.status === 401 ? refusal : error.message;
    setKey(null);
  }
  showPage();
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  setKey(byId("key").value.trim());
  byId("key").value = "";
  signIn();
};
// A reload leaves nothing of this user's on the page for the next.
byId("sign-out").onclick = () => {
  setKey(null);
  location.reload();
};
addEventListener("signed-out", () => me && location.reload());
addEventListener("hashchange", showPage);
signIn();
