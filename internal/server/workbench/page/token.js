// The server's token. It lasts as long as the tab, and tabs share one that the server has just accepted.
// Asking for it never takes the keys from someone who is typing.

import { find } from "./dom.js";
import { keep, recall } from "./storage.js";

const tabs = new BroadcastChannel("ballpark.token");
const form = find("sign-in");
const field = find("token", HTMLInputElement);

/** How long the other tabs have to answer, before the user is asked. A later answer is still taken. */
const patience = 300;

const reasons = {
  never: "Enter the server's token. ballpark serve prints it when it starts, unless BALLPARK_TOKEN sets it.",
  restarted: "The server has restarted with a new token. Your text is kept. Open the link that it printed, or enter the token.",
  refused: "The server did not accept that token. Each start of ballpark serve prints a new one.",
};

let current = recall("sessionStorage", "token") ?? "";
let reason = reasons.never;
let dismissed = false;
/** @type {Promise<unknown>} Resolves once the last token that was offered has been tried. */
let trying = Promise.resolve();

/** Has the event "change" when there is a new token. */
export const signing = new EventTarget();

/** Gives the token to send, which is blank if there is none. */
export const token = () => trying.then(() => current);

/** @param {string} value */
function setToken(value) {
  const changed = value !== current;
  current = value;
  keep("sessionStorage", "token", value || undefined);
  if (!value) return;
  form.hidden = true;
  dismissed = false;
  field.value = "";
  if (changed) signing.dispatchEvent(new Event("change"));
}

/**
 * Asks the server about a token, and if that is good gives it to the other tabs.
 * @param {string} value
 * @returns {Promise<boolean | undefined>} Undefined if there is no server to ask.
 */
async function share(value) {
  if (!/^[ -~]+$/.test(value)) return false; // it could not be sent in a header
  const response = await fetch("api/workbench/token", { headers: { Authorization: `Bearer ${value}` } }).catch(() => undefined);
  if (response?.ok) tabs.postMessage(value);
  return response?.ok || (response?.status === 401 ? false : undefined);
}

/**
 * Takes a token from a link or from the user, unless the server refuses it.
 * @param {string} value
 */
export function offerToken(value) {
  trying = share(value).then((accepted) => {
    if (accepted !== false) return setToken(value);
    reason = reasons.refused;
    find("refusal").textContent = reason;
  });
}

/**
 * Looks for a token in place of one that is refused or blank. If there is none, it asks the user.
 * @param {string} refused
 * @param {boolean} quiet Whether it is for something that the user did not ask for, and so heeds a dismissal.
 * @returns {Promise<boolean>} Whether there is another to try.
 */
export async function replaceToken(refused, quiet) {
  if (refused && refused === current) {
    setToken("");
    reason = reasons.restarted;
  }
  if (!current) {
    tabs.postMessage("");
    await new Promise((resolve) => setTimeout(resolve, patience));
  }
  if (current) return true;
  if (!quiet || !dismissed) {
    find("refusal").textContent = reason;
    form.hidden = false;
    if (document.activeElement === document.body) field.focus();
  }
  return false;
}

function dismiss() {
  form.hidden = dismissed = true;
}

// A blank message asks for the token.
tabs.onmessage = (/** @type {MessageEvent<string>} */ { data }) => (data ? setToken(data) : current && share(current));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  offerToken(/#token=([^&\s]+)/.exec(field.value)?.[1] ?? field.value.trim());
  field.select();
});
form.addEventListener("keydown", ({ key }) => key === "Escape" && dismiss());
find("dismiss").onclick = dismiss;
