// Links and drafts. Each entry of the tab's history has a draft of its own, so that a reload, Back and Forward
// all find the text as it was left. A link's fields are in the fragment, which no server is sent.

import { editing, setText, text } from "./editor.js";
import { rememberDraft, resumeDraft } from "./history.js";
import { keep, recall } from "./storage.js";
import { offerToken } from "./token.js";

/** Gives the name under which this entry's draft is kept. */
function draftName() {
  if (!history.state?.draft) history.replaceState({ draft: crypto.getRandomValues(new Uint32Array(2)).join("-") }, "");
  return `draft.${history.state.draft}`;
}

let draftKept = true;

function keepDraft() {
  draftKept = keep("sessionStorage", draftName(), text());
  keep("localStorage", "draft", text() || undefined); // for a new tab
}

/**
 * Puts other text in the editor. What was there stays in Undo, and in the history.
 * @param {string} sql
 */
export function replaceText(sql) {
  if (sql !== text()) rememberDraft(text());
  setText(sql);
  resumeDraft(sql);
}

/** @param {Record<string, string>} fields Blank ones are left out. */
export function writeAddress(fields) {
  const fragment = new URLSearchParams(Object.entries(fields).filter(([, value]) => value)).toString();
  history.replaceState(history.state, "", location.pathname + (fragment && `#${fragment}`));
}

/**
 * Takes in the address's token and this entry's text, and gives the other fields.
 * A link's query may be a stranger's, so it waits for Run.
 */
export function readAddress() {
  const { token, ...fields } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (token) offerToken(token);
  writeAddress(fields);
  replaceText(recall("sessionStorage", draftName()) ?? fields.sql ?? (text() || recall("localStorage", "draft")) ?? "");
  if (text()) keepDraft();
  return fields;
}

editing.addEventListener("edit", keepDraft);
addEventListener("pagehide", () => rememberDraft(text()));
addEventListener("pageshow", () => resumeDraft(text()));
addEventListener("beforeunload", (event) => draftKept || event.preventDefault());
