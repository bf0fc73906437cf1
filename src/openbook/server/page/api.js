// Paths are relative, so that a proxy may serve the page under a prefix.

const KEY = "openbook-key";

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const setKey = (key) => (key ? sessionStorage.setItem(KEY, key) : sessionStorage.removeItem(KEY));
export const documentPath = (id) => `v1/documents/${encodeURIComponent(id)}`;

const authorization = () => (hasKey() ? { Authorization: `Bearer ${encodeURI(sessionStorage.getItem(KEY))}` } : {});
const unreachable = () => new Error("The server cannot be reached. Try again.");

function failure(status, body) {
  if (status === 401) dispatchEvent(new Event("signed-out"));
  return Object.assign(new Error(body?.error?.message ?? `The server answered ${status}.`), { status });
}

async function send(method, path, body, signal) {
  const headers = { ...authorization(), "Content-Type": "application/json" };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal }).catch((error) => {
    throw signal?.aborted ? error : unreachable();
  });
  if (!response.ok) throw failure(response.status, await response.json().catch(() => null));
  return response;
}

export const call = async (method, path, body) => (await send(method, path, body)).json();

export async function ask(question, history, signal, onPiece) {
  const response = await send("POST", "v1/ask", { question, history, stream: true }, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read; !(read = await reader.read()).done; ) {
    const events = (rest + read.value).split("\n\n");
    rest = events.pop();
    for (const event of events) {
      const data = JSON.parse(event.slice(event.indexOf("data: ") + "data: ".length));
      if (data.error) throw failure(data.error.code, data);
      if (!("delta" in data)) return data;
      onPiece(data.delta);
    }
  }
  throw new Error("The answer broke off. Ask again.");
}

// fetch tells no progress of an upload.
export function upload(file, allow, onProgress) {
  const form = new FormData();
  form.append("file", file);
  form.append("allow", allow);
  const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
  return new Promise((resolve, reject) => {
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onerror = () => reject(unreachable());
    request.onload = () =>
      request.status === 200 ? resolve(request.response) : reject(failure(request.status, request.response));
    request.open("POST", "v1/files");
    for (const header of Object.entries(authorization())) request.setRequestHeader(...header);
    request.send(form);
  });
}
