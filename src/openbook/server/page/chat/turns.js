// The conversations that this tab has open. They live here, so that an answer goes on arriving on another screen.

import * as api from "../api.js";
import { me, shared } from "../state.js";

const TURNS_OF_HISTORY = 10;
const SCOPE = "openbook-scope";

/** Each conversation's turns, by its id. A turn's `state` is asking, done, failed or stopped. */
export const conversations = shared(new Map());
export const conversationsVersion = shared(0);
export const keepsConversations = () => me.get().keep_questions_days > 0 && me.get().kind !== "proxy";

/** The folders and documents to ask within, each as { key, name, where }. It outlasts a reload. */
export const scope = shared(JSON.parse(sessionStorage.getItem(SCOPE)) ?? []);
addEventListener("signed-out", () => scope.set([]));
addEventListener("pagehide", () => sessionStorage.setItem(SCOPE, JSON.stringify(scope.get())));

// `crypto.randomUUID` is missing over plain HTTP.
export const newId = () => [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("");

const turnsOf = (id) => conversations.get().get(id) ?? [];
const put = (id, turns) => conversations.set(new Map(conversations.get()).set(id, turns));
const update = (id, key, change) => put(id, turnsOf(id).map((turn) => (turn.key === key ? { ...turn, ...change(turn) } : turn)));
const listChanged = () => conversationsVersion.set(conversationsVersion.get() + 1);

/** Reads a conversation again, since an answer may have been hidden. Turns that only this tab has stay in their place. */
export async function refresh(id) {
  const known = turnsOf(id);
  if (!keepsConversations() || (known.length && !known.some((turn) => turn.id))) return;
  const { turns: stored } = await api.get(api.path("conversations", id));
  const own = turnsOf(id);
  const kept = own.map((turn) => ({ ...turn, ...stored.find(({ id }) => id === turn.id) }));
  const others = stored.filter(({ id }) => !own.some((turn) => turn.id === id));
  put(id, [...kept, ...others.map((turn) => ({ ...turn, key: turn.id, state: "done" }))]);
}

export function forget(id) {
  for (const turn of turnsOf(id)) turn.stop?.();
  put(id, []);
  listChanged();
}

/** The turns before one, as the server takes them. */
export function historyBefore(turns, key) {
  const earlier = turns.slice(0, turns.findIndex((turn) => turn.key === key)).filter((turn) => turn.answer);
  return earlier.slice(-TURNS_OF_HISTORY).flatMap(({ question, answer }) => [
    { role: "user", content: question },
    { role: "assistant", content: answer.text },
  ]);
}

/** Asks at the end of a conversation. `instead` is the turn that it repeats, which goes if it never got an answer. */
export async function ask(id, question, instead) {
  const controller = new AbortController();
  const turn = { key: newId(), question, within: scope.get(), state: "asking", text: "", stop: () => controller.abort() };
  put(id, [...turnsOf(id).filter(({ key, state }) => key !== instead?.key || state === "done"), turn]);
  const request = {
    question,
    history: historyBefore(turnsOf(id), turn.key),
    where: whereOf(turn.within),
    conversation: keepsConversations() ? id : undefined,
  };
  try {
    const answer = await api.ask(request, controller.signal, (piece) => update(id, turn.key, ({ text }) => ({ text: text + piece })));
    update(id, turn.key, () => ({ state: "done", answer, id: answer.turn }));
    listChanged();
  } catch (error) {
    update(id, turn.key, () => ({ state: controller.signal.aborted ? "stopped" : "failed", error }));
  }
}

function whereOf(within) {
  const ids = within.flatMap(({ where }) => (typeof where.doc_id === "string" ? where.doc_id : []));
  const folders = within.map(({ where }) => where).filter((where) => typeof where.doc_id !== "string");
  return within.length ? { $or: [...folders, ...(ids.length ? [{ doc_id: { $in: ids } }] : [])] } : undefined;
}
