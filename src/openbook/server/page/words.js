// Puts values and errors into words for someone who has never seen a setting.

const NAMES_A_SETTING = /`|(?:^|\s)--[a-z]|\b(?:max|min|ocr)_[a-z_]+\b(?!\.\w)|\bocr\b|OCR engine|\bInstall\b/;
const BY_STATUS = {
  0: "Openbook cannot be reached. Check your connection, and try again.",
  401: "You are signed out. Sign in again.",
  403: "You are not allowed to do that.",
  404: "That is gone, or you no longer have access to it.",
  408: "That took too long to send. Check your connection, and try again.",
  413: "That is too large to send.",
  429: "That was too many requests at once. Wait a moment, and try again.",
  502: "A service that Openbook relies on is not answering. Try again in a moment.",
  503: "Openbook is busy. Try again in a moment.",
};

export const NOBODY = "(nobody)";
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const facts = (...parts) => parts.filter(Boolean).join(" · ");
export const nameOf = (id) => id.split("/").at(-1) || id;
export const groupName = (group) => (group === NOBODY ? "Nobody" : group.replace(/^user:/, ""));
export const audience = (allow) => (allow.length ? allow.map(groupName).join(", ") : "Everyone");

/** The server's words without the sentences that only its operator could act on. */
export function plainly(text, instead = "Your administrator can help with this.") {
  const sentences = text.split(/(?<=[.!?]) (?=[A-Z`])/);
  const kept = sentences.filter((sentence) => !NAMES_A_SETTING.test(sentence));
  return kept.length === sentences.length ? text : [...kept, instead].join(" ");
}

/** An answer's text, with other words for the two remarks of the server's that name a setting. */
export function inPlainWords(text) {
  return text
    .replace(/\(The reply was cut at its length limit\.[^)]*\)/, "(This answer was cut short. Ask about one part of it.)")
    .replace(/^A summary has to be written, which takes an LLM\..*/, "I can't write summaries here. Ask a question, and I will quote what the documents say.");
}

export function explain({ status, message }) {
  if (status in BY_STATUS) return BY_STATUS[status];
  if (status === 409 || status === 422) return plainly(message);
  return "Something went wrong. Try again, and tell your administrator if it goes on.";
}

export function keptFor(days) {
  return days >= 1 ? plural(Math.round(days), "day") : "less than a day";
}

export function day(time) {
  // A bare date is a day of the calendar, whatever the reader's time zone.
  const timeZone = time.length === 10 ? "UTC" : undefined;
  const date = new Date(time);
  return isNaN(date) || time.length < 10 ? time : date.toLocaleDateString(undefined, { dateStyle: "medium", timeZone });
}

export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
