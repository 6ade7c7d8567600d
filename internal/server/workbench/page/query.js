// Runs the editor's statement, and checks its answer.

/** @import { Outline, View } from "./types" */
import { clearAnswer, markEarlier, showAnswer, showClock, showMessage } from "./answer.js";
import { faultOf } from "./api.js";
import { find, sentence, toast } from "./dom.js";
import { clearFault, editor, showFault } from "./editor.js";
import { remember } from "./history.js";
import { showProfile } from "./profile.js";
import { Run } from "./run.js";
import { announce, follow, setClause, statement } from "./statement.js";
import { selectTab } from "./tabs.js";
import { closeCompletion } from "./third_party/codemirror.js";

/** A run that is over sooner replaces the answer before it without a flicker. */
const patience = 150;

/** Has the event "start" for each statement, and "session" after one that changes the session. */
export const querying = new EventTarget();

/** @type {Run | undefined} */
let running;
/** The run whose answer is shown, and its statement. */
let answered = { id: "", sql: "" };

/** @param {Run | undefined} run */
function setRunning(run, checking = false) {
  running?.abandon();
  running = run;
  find("stop", HTMLButtonElement).disabled = !run;
  find("results").ariaBusy = String(Boolean(run));
  Object.assign(find("verify"), { textContent: checking ? "Checking…" : "Check against exact", disabled: checking });
}

/**
 * @param {View} view
 * @param {Run} run
 * @param {Outline} asked
 */
function show(view, run, asked) {
  if (view.plan) {
    showMessage("exact", "Explained");
    selectTab("profile");
    showProfile(view, asked);
  } else if (view.columns.length === 0) {
    showMessage("exact", "Done", "It holds for this page, until that is reloaded.");
    querying.dispatchEvent(new Event("session"));
  } else {
    answered = { id: run.id, sql: asked.sql };
    showAnswer(view, run.id);
  }
  if (view.state === "reading") return;
  const outcome = { estimated: "estimated", exact: "exact", stopped: "stopped early", short: "partial" }[view.state];
  remember({ sql: asked.sql, about: view.columns.length > 0 ? `${view.count}, ${outcome}, ${view.time}` : view.time });
}

export async function execute() {
  const run = new Run();
  setRunning(run);
  closeCompletion(editor);
  clearFault();
  selectTab("answer");
  const began = performance.now();
  let quiet = true;
  const ticking = setInterval(() => {
    if (run !== running) return;
    showClock(began);
    if (quiet) showMessage("reading", "Running");
    quiet = false;
  }, patience);
  /** @type {Outline | undefined} */
  let asked;
  try {
    asked = await statement();
    if (!asked.sql) return editor.focus();
    querying.dispatchEvent(new Event("start"));
    for await (const view of run.views({ sql: asked.sql })) {
      quiet = false;
      showClock(began);
      show(view, run, asked);
      announce();
    }
  } catch (error) {
    const fault = faultOf(error);
    if (run !== running) return;
    if (fault.code === "cancelled") {
      showMessage("stopped", "Stopped", "There is no answer.");
    } else if (asked && fault.code !== "unauthorized" && fault.code !== "network") {
      showFault(fault, asked);
      showMessage("failed", "Failed");
    } else {
      showMessage("failed", "Failed", sentence(fault.message));
    }
  } finally {
    clearInterval(ticking);
    if (run === running) setRunning(undefined);
  }
}

/** Compares the answer that is shown with the exact one. */
async function check() {
  const run = new Run();
  setRunning(run, true);
  try {
    for await (const view of run.views({ check: answered.id })) showAnswer(view, run.id);
  } catch (error) {
    if (run === running) toast(`The check did not finish: ${faultOf(error).message}.`);
  } finally {
    if (run === running) setRunning(undefined);
  }
}

/**
 * Sets a control, and runs the statement.
 * @param {string} control
 * @param {string} value
 */
export async function executeWith(control, value) {
  try {
    await setClause(control, value);
    execute();
  } catch (error) {
    toast(sentence(faultOf(error).message));
    announce();
  }
}

export const stop = () => running?.stop();

/** Ends any run, and takes away its answer. */
export function reset() {
  setRunning(undefined);
  clearAnswer();
  selectTab("answer");
}

follow(({ sql }) => markEarlier(sql !== answered.sql));
find("run").onclick = execute;
find("verify").onclick = check;
find("stop").onclick = stop;
