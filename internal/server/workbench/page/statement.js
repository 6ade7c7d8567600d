// The statement that the editor would run. Only the server reads SQL, so it finds that and its clauses.

/** @import { Change, Outline } from "./types" */
import { ask } from "./api.js";
import { change, editing, editor, markStatement, text } from "./editor.js";

/** How long the editor must rest before the server is asked. */
const pause = 80;

/** The text and the selection. In a text with one statement, a cursor is as good anywhere. */
function position() {
  const [all, { from, to }] = [text(), editor.state.selection.main];
  return from === to && !all.includes(";") ? { text: all, from: 0, to: 0 } : { text: all, from, to };
}

/** @param {ReturnType<position>} then */
const isCurrent = (then) => JSON.stringify(then) === JSON.stringify(position());

/** @type {{ at: ReturnType<position>, outline: Outline } | undefined} */
let known;

/**
 * Gives the statement as it is at this call, whatever is typed meanwhile.
 * @param {boolean} [quiet]
 * @returns {Promise<Outline>}
 */
export async function statement(quiet) {
  if (known && isCurrent(known.at)) return known.outline;
  const at = position();
  const outline = await ask("outline", { body: at, quiet });
  known = { at, outline };
  return outline;
}

/** @type {((statement: Outline) => void)[]} */
const followers = [markStatement];

/**
 * Has a function called with the statement, whenever the editor comes to rest.
 * @param {(statement: Outline) => void} follower
 */
export const follow = (follower) => followers.push(follower);

/** Calls those functions now. */
export async function announce() {
  const at = position();
  const outline = await statement(true).catch(() => undefined); // they stay as they are
  if (outline && isCurrent(at)) for (const follower of followers) follower(outline);
}

/**
 * Rewrites the statement's clause for a control, adds it, or with a blank value removes it.
 * @param {string} control
 * @param {string} value
 */
export async function setClause(control, value) {
  for (;;) {
    const at = position();
    /** @type {Change[]} */
    const changes = await ask("rewrite", { body: { ...at, control, value } });
    if (at.text === text()) return change(changes); // or else they are for text that has gone
  }
}

let resting = 0;
editing.addEventListener("move", () => {
  clearTimeout(resting);
  resting = setTimeout(announce, pause);
});
