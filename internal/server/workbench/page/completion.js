// Completions from the server. A reply may come after more has been typed, so it is
// narrowed to the word as that is now, and a choice replaces the whole of the word.

/** @import { Completions } from "./types" */
/** @import { Completion, CompletionContext, CompletionResult } from "./third_party/codemirror.js" */
import { ask } from "./api.js";
import {
  acceptCompletion, autocompletion, closeCompletion, completionStatus, EditorView, keymap, moveCompletionSelection, Prec, startCompletion,
} from "./third_party/codemirror.js";

/** @param {string} name */
const folded = (name) => name.replace(/^"/, "").toLowerCase();

/**
 * @param {string} text
 * @param {string} rest What the word has after the cursor.
 * @returns {Completion["apply"]}
 */
const replacing = (text, rest) => (view, _, from, to) => {
  let end = view.state.sliceDoc(to, to + rest.length) === rest ? to + rest.length : to;
  if (text.endsWith("(") && view.state.sliceDoc(end, end + 1) === "(") end++;
  view.dispatch({ changes: { from, to: end, insert: text }, selection: { anchor: from + text.length }, userEvent: "input.complete" });
};

/**
 * Gives the choices that suit what has been typed of a word.
 * @param {Completions} reply
 * @param {number} from Where the word starts.
 * @param {string} typed
 * @param {boolean} asked Whether a key asked for the list, rather than typing.
 * @returns {CompletionResult}
 */
function narrowed(reply, from, typed, asked) {
  const { word, rest, choices = [] } = reply;
  const suiting = choices.filter(({ text }) => folded(text).startsWith(folded(typed)));
  const needless = !asked && (typed.length < 2 || suiting.some(({ text }) => folded(text) === folded(typed + rest)));
  return {
    from,
    filter: false,
    options: needless ? [] : suiting.map(({ text, about }) => ({ label: text, detail: about.toLowerCase(), apply: replacing(text, rest) })),
    update(_, start, end, { state }) {
      const now = state.sliceDoc(start, end);
      const same = word !== "" && now.startsWith(word) && /^([\p{L}\p{N}_]*|"[^"]*)$/u.test(now);
      return same ? narrowed(reply, start, now, asked) : null;
    },
  };
}

/** @param {CompletionContext} context */
async function source(context) {
  const { state, pos, explicit } = context;
  if (!explicit && !context.matchBefore(/[\p{L}\p{N}_]|"[^"]+/u)) return null;
  /** @type {Completions | undefined} */
  const reply = await ask("complete", { body: { text: state.doc.toString(), from: pos, to: pos }, quiet: true })
    .catch(() => undefined); // typing goes on without them
  return reply ? narrowed(reply, pos - reply.word.length, reply.word, explicit) : null;
}

/** Whether the user has turned to the list, so that Enter takes from it. */
let attended = false;
/** Whether Tab was pressed before the reply came, and nothing since. */
let awaited = false;

/** @typedef {(view: EditorView) => boolean} Command */

/** @type {(command: Command) => Command} */
const attending = (command) => (view) => (attended = command(view));

export const completion = [
  autocompletion({ override: [source], defaultKeymap: false, icons: false, interactionDelay: 0, activateOnTypingDelay: 30 }),
  Prec.highest(keymap.of([
    { key: "Ctrl-Space", run: attending(startCompletion) },
    { key: "ArrowDown", run: attending(moveCompletionSelection(true)) },
    { key: "ArrowUp", run: attending(moveCompletionSelection(false)) },
    { key: "Enter", run: (view) => attended && acceptCompletion(view) },
    { key: "Tab", run: (view) => acceptCompletion(view) || (awaited = completionStatus(view.state) === "pending") },
    { key: "Escape", run: (view) => completionStatus(view.state) === "active" && closeCompletion(view) },
  ])),
  EditorView.updateListener.of(({ docChanged, selectionSet, state, view }) => {
    if (docChanged || selectionSet) attended = awaited = false;
    if (!awaited || completionStatus(state) === "pending") return;
    awaited = false;
    queueMicrotask(() => acceptCompletion(view));
  }),
];
