// The SQL editor.

/** @import { Change, Fault, Outline, Span } from "./types" */
/** @import { DecorationSet } from "./third_party/codemirror.js" */
import { completion } from "./completion.js";
import { find } from "./dom.js";
import {
  bracketMatching, classHighlighter, Compartment, Decoration, defaultKeymap, drawSelection, EditorView, history, historyKeymap,
  isolateHistory, keymap, placeholder, SQLDialect, StateEffect, StateField, syntaxHighlighting,
} from "./third_party/codemirror.js";

/** Has the event "edit" when the text changes, and "move" when that or the selection does. */
export const editing = new EventTarget();

/**
 * Makes a set of decorations that an effect replaces.
 * @param {boolean} lasting Whether they outlast an edit.
 */
function decorations(lasting) {
  /** @type {ReturnType<typeof StateEffect.define<DecorationSet>>} */
  const set = StateEffect.define();
  const field = StateField.define({
    create: () => Decoration.none,
    update(shown, { effects, docChanged, changes }) {
      const kept = lasting || !docChanged ? shown.map(changes) : Decoration.none;
      return effects.find((effect) => effect.is(set))?.value ?? kept;
    },
    provide: (self) => EditorView.decorations.from(self),
  });
  return { set, field };
}

const mistake = decorations(false);
const margin = decorations(true);
const language = new Compartment();

/** @type {Set<string>} */
let keywords = new Set();

export const editor = new EditorView({
  parent: find("editor"),
  extensions: [
    completion,
    history(),
    // The page has its own uses for these two keys.
    keymap.of([...defaultKeymap.filter(({ key }) => key !== "Mod-Enter" && key !== "Escape"), ...historyKeymap]),
    language.of([]),
    syntaxHighlighting(classHighlighter),
    bracketMatching(),
    drawSelection(),
    placeholder("SELECT city, avg(fare) FROM trips GROUP BY city ERROR WITHIN 2%"),
    mistake.field,
    margin.field,
    EditorView.lineWrapping,
    EditorView.cspNonce.of(find("module").nonce ?? ""),
    EditorView.contentAttributes.of({ "aria-label": "SQL", "aria-describedby": "fault" }),
    EditorView.updateListener.of(({ docChanged, selectionSet }) => {
      if (docChanged) {
        find("fault").replaceChildren();
        editing.dispatchEvent(new Event("edit"));
      }
      if (docChanged || selectionSet) editing.dispatchEvent(new Event("move"));
    }),
  ],
});

export const text = () => editor.state.doc.toString();

/** @param {string[]} words */
export function setKeywords(words) {
  if (keywords.size > 0) return;
  keywords = new Set(words);
  const dialect = SQLDialect.define({ keywords: words.join(" ").toLowerCase(), doubleDollarQuotedStrings: true });
  editor.dispatch({ effects: language.reconfigure(dialect.language) });
}

/**
 * Makes some changes as one step that Undo takes back. A selection takes in what is added at its end.
 * @param {Change[]} changes
 */
export function change(changes) {
  const { from, to, empty } = editor.state.selection.main;
  const set = editor.state.changes(changes);
  const selection = empty ? undefined : { anchor: set.mapPos(from, -1), head: set.mapPos(to, 1) };
  editor.dispatch({ changes: set, selection, annotations: isolateHistory.of("full") });
}

/** @param {string} sql */
export function setText(sql) {
  if (sql === text()) return;
  const changes = editor.state.changes({ from: 0, to: editor.state.doc.length, insert: sql });
  editor.dispatch({ changes, selection: { anchor: changes.newLength }, annotations: isolateHistory.of("full") });
}

/**
 * Puts a name at the cursor, apart from its neighbours. After another name, it continues a list.
 * @param {string} name
 */
export function insertName(name) {
  const { from, to } = editor.state.selection.main;
  const [last = ""] = /[\p{L}\p{N}_]+$|["')]$/u.exec(editor.state.sliceDoc(editor.state.doc.lineAt(from).from, from)) ?? [];
  const before = last && (keywords.has(last.toUpperCase()) ? " " : ", ");
  const after = /[\p{L}\p{N}_"']/u.test(editor.state.sliceDoc(to, to + 1)) ? " " : "";
  const selection = { anchor: from + before.length + name.length };
  editor.dispatch({ changes: { from, to, insert: before + name + after }, selection, scrollIntoView: true });
  editor.focus();
}

/**
 * Marks the lines of the statement that would run, if there are others.
 * @param {Outline} statement
 */
export function markStatement({ from, to, alone }) {
  const { doc } = editor.state;
  const lines = [];
  for (let n = doc.lineAt(from).number; !alone && n <= doc.lineAt(to).number; n++) {
    lines.push(Decoration.line({ class: "current" }).range(doc.line(n).from));
  }
  editor.dispatch({ effects: margin.set.of(Decoration.set(lines)) });
}

/**
 * Shows what is wrong with a statement. If the text still holds that, it marks the place and scrolls there.
 * @param {Fault} fault
 * @param {Span & { sql: string }} statement
 */
export function showFault({ message, place }, { sql, from, to }) {
  find("fault").textContent = message.charAt(0).toUpperCase() + message.slice(1);
  if (!place || editor.state.sliceDoc(from, to) !== sql) return;
  const mark = Decoration.mark({ tagName: "mark" }).range(from + place.from, from + place.to);
  editor.dispatch({ effects: [mistake.set.of(Decoration.set(mark)), EditorView.scrollIntoView(mark.from, { y: "nearest", yMargin: 30 })] });
}

export function clearFault() {
  find("fault").replaceChildren();
  editor.dispatch({ effects: mistake.set.of(Decoration.none) });
}
