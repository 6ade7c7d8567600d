// The panel that shows what each error would cost the editor's statement, from EXPLAIN.

/** @import { Outline, Prediction, View } from "./types" */
import { faultOf } from "./api.js";
import { find, make, meter, sentence } from "./dom.js";
import { editing } from "./editor.js";
import { Run } from "./run.js";
import { follow, statement } from "./statement.js";

const panel = find("profile");

/** How long an edited statement must rest before it is explained again. */
const pause = 400;

let explaining = new Run();
let resting = 0;
/** The statement that the panel is about. */
let explained = "";
/** @type {(error: string) => void} */
let choose = () => {};

/** @param {Prediction} prediction */
function row({ error, clause, sample, rows, time, share }) {
  return make("tr", { className: sample ? "" : "whole" },
    make("th", { scope: "row" }, error),
    make("td", { className: "number" }, time),
    make("td", { className: "bar" }, meter(share)),
    make("td", { className: "number" }, rows),
    make("td", { className: "source" }, sample ? make("code", {}, sample) : "the whole table"),
    make("td", {}, clause && make("button", { ariaLabel: `Run at ${error}`, onclick: () => choose(clause) }, "Run")),
  );
}

/**
 * @param {View} view
 * @param {Outline} asked
 */
export function showProfile({ plan = [], profile }, asked) {
  const headings = [["Error", ""], ["Time", "number"], ["", "bar"], ["Rows read", "number"], ["From", "source"], ["", ""]];
  const reasons = plan.filter((line) => !profile || !/^(predicted| )/.test(line)); // the rest is in the table
  explained = asked.sql;
  panel.replaceChildren(
    make("h2", {}, profile ? "What each error would cost" : "This query has no profile"),
    make("p", { className: "hint" }, profile && "Predicted from a small read, timed just now."),
    make("div", { className: "scroller" }, profile && make("table", {},
      make("thead", {}, make("tr", {}, ...headings.map(([text, className]) => make("th", { scope: "col", className }, text)))),
      make("tbody", {}, ...profile.map(row)),
    )),
    make("ul", {}, ...reasons.map((line) => make("li", {}, sentence(line)))),
  );
}

/**
 * Takes away the predictions, and any that are on their way.
 * @param {string} text What is said in their place.
 */
function withdraw(text) {
  explaining.abandon();
  explaining = new Run();
  clearTimeout(resting);
  explained = "";
  panel.replaceChildren(make("p", { className: "hint" }, text));
}

async function load(quiet = false) {
  withdraw("Timing a small read…");
  const run = explaining;
  try {
    const asked = await statement(quiet);
    if (run !== explaining) return;
    if (!asked.controls) return withdraw("Write a query to see how its time grows as its error shrinks.");
    explained = asked.sql;
    for await (const view of run.views({ sql: asked.explain ? asked.sql : `EXPLAIN ${asked.sql}` })) showProfile(view, asked);
  } catch (error) {
    if (run === explaining) withdraw(sentence(faultOf(error).message));
  }
}

/** @param {typeof choose} runAt Runs the statement at an error. */
export function openProfile(runAt) {
  choose = runAt;
  find("profile-tab").addEventListener("click", () => load());
  editing.addEventListener("edit", () => withdraw("Waiting for the query…"));
  // Until the server says which statement the cursor is in now, a button might edit another.
  editing.addEventListener("move", () => (panel.inert = true));
  follow(({ sql }) => {
    panel.inert = false;
    if (panel.hidden || (sql === explained && sql !== "")) return;
    withdraw("Waiting for the query…");
    resting = setTimeout(() => panel.hidden || load(true), pause);
  });
}
