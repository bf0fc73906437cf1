// The queue of uploads. It sends one file at a time, and goes on while the user is on another screen.

import { upload } from "../api.js";
import { libraryChanged, me, shared } from "../state.js";
import { explain, plainly } from "../words.js";

const NEEDS_A_PASSWORD = /needs a password|with that password|Give its password|password is wrong/;
const BETWEEN_REFRESHES_MS = 2000;

/**
 * Each item is { file, folder, allow, state }, with any of `replaces`, `ifExists` and `password`. Its state is:
 * waiting or sending; exists or locked, until the user decides; or added, replaced, unchanged, failed or cancelled.
 */
export const batch = shared([]);
export const isMoving = ({ state }) => state === "waiting" || state === "sending";
export const needsUser = ({ state }) => state === "exists" || state === "locked";
export const isUnfinished = (item) => isMoving(item) || needsUser(item);

addEventListener("beforeunload", (event) => {
  if (batch.get().some(isUnfinished)) event.preventDefault();
});

export function enqueue(items) {
  const kept = batch.get().some(isUnfinished) ? batch.get() : [];
  batch.set([...kept, ...items.map((item) => ({ ...item, state: "waiting", ...refusal(item) }))]);
  work();
}

/** Changes some items. With no `state` given, they are sent again. */
export function update(items, change) {
  for (const item of items) Object.assign(item, { state: "waiting" }, change);
  batch.set([...batch.get()]);
  work();
}

/** Cancels what has not been sent. The file that is on its way finishes, so that the summary is true. */
export const cancel = () => update(batch.get().filter((item) => isUnfinished(item) && item.state !== "sending"), { state: "cancelled" });

/** Why a file is not even sent, if so. */
function refusal({ file, folder }) {
  const megabytes = me.get().max_upload_mb;
  if (`/${folder}/${file.name}`.includes("/.")) {
    return { state: "failed", reason: "This is a hidden file. Those often hold passwords, so it was left out." };
  }
  return file.size > megabytes * 1e6 && { state: "failed", reason: `This is larger than the limit of ${megabytes} MB.` };
}

let isWorking = false;

async function work() {
  if (isWorking) return;
  isWorking = true;
  let refreshed = Date.now();
  for (let item; (item = batch.get().find(({ state }) => state === "waiting")); ) {
    update([item], { state: "sending", sent: 0 });
    update([item], await outcomeOf(item));
    if (!batch.get().some(isMoving) || Date.now() - refreshed > BETWEEN_REFRESHES_MS) {
      libraryChanged();
      refreshed = Date.now();
    }
  }
  isWorking = false;
}

async function outcomeOf(item) {
  const { file, folder, allow, replaces, ifExists = "ask", password } = item;
  const fields = replaces ? { replaces, password } : { folder, allow: JSON.stringify(allow), if_exists: ifExists, password };
  try {
    const report = await upload(file, fields, (sent) => update([item], { state: "sending", sent }));
    const state = report.added.length ? "added" : report.updated.length || report.removed.length ? "replaced" : "unchanged";
    // The server's other warnings are advice for its operator.
    const ids = [...report.added, ...report.updated];
    const own = report.warnings.flatMap((warning) => ids.filter((id) => warning.startsWith(`${id}: `)).map((id) => warning.slice(id.length + 2)));
    return { state, password: null, reason: own.length > 0 && plainly(`Not all of it was read. ${own.join(" ")}`) };
  } catch (error) {
    if (error.body?.existing) return { state: "exists", existing: error.body.existing };
    if (error.status !== 422) return { state: "failed", reason: explain(error), mayRetry: true };
    if (NEEDS_A_PASSWORD.test(error.message)) return { state: "locked", isPasswordWrong: Boolean(password) };
    // The message opens with the file's name, which the row has already.
    const message = error.message.startsWith(file.name) ? `This file${error.message.slice(file.name.length)}` : error.message;
    return { state: "failed", reason: plainly(message, "It cannot be read here, or is past a limit. Your administrator can help.") };
  }
}
