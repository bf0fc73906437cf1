// Calls to the server. Paths are relative, so that a proxy may serve the page under a prefix.

const KEY = "openbook-key";
const UNREACHABLE = 0;

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const setKey = (key) => (key ? sessionStorage.setItem(KEY, key) : sessionStorage.removeItem(KEY));

const authorization = () => (hasKey() ? { Authorization: `Bearer ${encodeURI(sessionStorage.getItem(KEY))}` } : {});

/** An error with the reply's `status` and `body`. `explain` in words.js puts it into words for a user. */
function failure(status, body) {
  if (status === 401) dispatchEvent(new Event("signed-out"));
  return Object.assign(new Error(body?.error?.message ?? ""), { status, body });
}

/** A path, with an id as its last part and with a query. Values that are null or empty are left out. */
export function path(route, id, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return `v1/${route}${id == null ? "" : `/${encodeURIComponent(id)}`}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export async function send(method, address, body, signal) {
  const headers = { ...authorization(), "Content-Type": "application/json" };
  const response = await fetch(address, { method, headers, body: JSON.stringify(body), signal }).catch(() => {
    throw failure(UNREACHABLE);
  });
  if (!response.ok) throw failure(response.status, await response.json().catch(() => null));
  return response;
}

export const call = async (method, address, body, signal) => (await send(method, address, body, signal)).json();
export const get = (address) => call("GET", address);

/** Asks a question, and gives `onPiece` the answer's text as it is written. */
export async function ask(request, signal, onPiece) {
  const response = await send("POST", "v1/ask", { ...request, stream: true }, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read; !(read = await reader.read().catch(() => ({ done: true }))).done; ) {
    const events = (rest + read.value).split("\n\n");
    rest = events.pop();
    for (const json of events.flatMap((event) => event.match(/^data: (.*)/m)?.[1] ?? [])) {
      const data = JSON.parse(json);
      if (data.error) throw failure(data.error.code, data);
      if (!("delta" in data)) return data;
      onPiece(data.delta);
    }
  }
  throw failure(UNREACHABLE);
}

/** Saves a reply as a file. A plain link would not carry the user's key. */
export async function download(address) {
  const response = await send("GET", address);
  const [, encoded, plain] = response.headers.get("Content-Disposition").match(/filename(?:\*=UTF-8''(.*)|="(.*)")/);
  // With its own type, a blob that is opened would be a page of this site.
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: plain ?? decodeURIComponent(encoded) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Sends one file. It uses XMLHttpRequest, since fetch tells no progress. */
export function upload(file, fields, onProgress) {
  const form = new FormData();
  form.append("file", file, file.name);
  for (const [name, value] of Object.entries(fields)) if (value) form.append(name, value);
  const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
  return new Promise((resolve, reject) => {
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onerror = () => reject(failure(UNREACHABLE));
    request.onload = () =>
      request.status === 200 ? resolve(request.response) : reject(failure(request.status, request.response));
    request.open("POST", "v1/files");
    for (const header of Object.entries(authorization())) request.setRequestHeader(...header);
    request.send(form);
  });
}
