// Joins the parts of the page: runs, tabs, keys and the address.

/** @import { Catalog } from "./types" */
import { showAnswer, showMessage } from "./answer.js";
import { faultOf, request, Run } from "./api.js";
import { kind } from "./chart.js";
import "./completion.js";
import { addControls, setError } from "./controls.js";
import { find, sentence, toast } from "./dom.js";
import { area, clearFault, setKeywords, setText, showFault, statement } from "./editor.js";
import { openHistory } from "./history.js";
import { loadProfile, showProfile } from "./profile.js";
import { browse, showCatalog } from "./sidebar.js";
import { setToken } from "./token.js";

/** A run that is over sooner replaces the answer before it without a flicker. */
const patience = 150;

/** @type {Run | undefined} */
let running;
/** The statement whose answer is shown. */
let answered = statement();
const remember = openHistory(runText);

/** @param {Run | undefined} run */
function setRunning(run) {
  running?.abandon();
  running = run;
  find("stop", HTMLButtonElement).disabled = !run;
  find("results").ariaBusy = String(Boolean(run));
}

/** Runs the editor's statement, or checks the answer shown against the exact one. */
async function execute(verify = false) {
  const asked = verify ? answered : statement();
  if (!asked.sql.trim()) return area.focus();
  const run = new Run();
  setRunning(run);
  clearFault();
  selectTab("answer");
  writeAddress();
  find("verify").textContent = verify ? "Checking…" : "Check against exact";
  const began = performance.now();
  const waiting = setInterval(() => {
    if (!verify && run === running) showMessage("reading", "Running", `${((performance.now() - began) / 1000).toFixed(1)} s`);
  }, patience);
  try {
    for await (const view of run.views(asked.sql, verify)) {
      clearInterval(waiting);
      if (view.plan) {
        selectTab("profile");
        showProfile(view, runAt);
        showMessage("exact", "Explained");
      } else if (view.columns.length === 0) {
        showMessage("exact", "Done", "It holds for this page, until that is reloaded.");
        loadCatalog().catch(() => {});
      } else {
        answered = asked;
        showAnswer(view, run.id);
      }
      if (view.state !== "reading") remember({ sql: asked.sql, about: `${view.count}, ${view.state === "exact" ? "exact" : "estimated"}, ${view.time}` });
    }
  } catch (error) {
    const fault = faultOf(error);
    if (run !== running) return;
    if (verify) {
      toast(`The check did not finish: ${fault.message}.`);
    } else if (fault.code === "cancelled") {
      showMessage("stopped", "Stopped", "There was no answer yet.");
    } else {
      showFault(fault, asked);
      showMessage("failed", "Failed");
    }
  } finally {
    clearInterval(waiting);
    if (run === running) {
      setRunning(undefined);
      find("verify").textContent = "Check against exact";
    }
  }
}

/** @param {string} sql */
function runText(sql) {
  browse(false);
  setText(sql);
  kind.value = "";
  execute();
}

/** @param {string} error */
function runAt(error) {
  setError(error);
  find("answer-tab").focus();
  execute();
}

const tabs = /** @type {const} */ (["answer", "profile"]);

/** @param {(typeof tabs)[number]} selected */
function selectTab(selected) {
  for (const name of tabs) {
    Object.assign(find(`${name}-tab`), { ariaSelected: String(name === selected), tabIndex: name === selected ? 0 : -1 });
    find(name).hidden = name !== selected;
  }
}

/** Makes the address a link to the query. It is in the fragment, which no server is sent. */
function writeAddress() {
  const fields = Object.entries({ sql: area.value, chart: kind.value }).filter(([, value]) => value);
  history.replaceState(null, "", `${location.pathname}${fields.length > 0 ? "#" : ""}${new URLSearchParams(fields)}`);
}

/** Takes in a link's token and query. The query may be a stranger's, so it waits for Run. */
function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const [token, sql, chart] = ["token", "sql", "chart"].map((name) => fields.get(name));
  if (token) setToken(token);
  if (sql) setText(sql);
  if (chart && !Array.from(kind.options).some(({ value }) => value === chart)) kind.add(new Option(chart));
  kind.value = chart ?? "";
  writeAddress();
}

let shownCatalog = "";

/** Shows the catalog if it has changed, and gives it. */
async function loadCatalog() {
  const text = await (await request("catalog", { body: {} })).text();
  /** @type {Catalog} */
  const catalog = JSON.parse(text);
  if (text !== shownCatalog) showCatalog(catalog, runText);
  shownCatalog = text;
  return catalog;
}

async function start() {
  readAddress();
  const { keywords, kinds, examples } = await loadCatalog();
  const linked = kind.value;
  kind.replaceChildren(kind.options[0], ...kinds.map((name) => new Option(name)));
  kind.value = kinds.includes(linked) ? linked : "";
  setKeywords(keywords);
  area.focus();
  if (!area.value && examples.length > 0) runText(examples[0].sql);
  // Tables are added from a terminal, so look again on the way back.
  addEventListener("focus", () => loadCatalog().catch(() => {}));
}

for (const [i, name] of tabs.entries()) {
  const other = find(`${tabs[1 - i]}-tab`);
  find(`${name}-tab`).onclick = () => {
    selectTab(name);
    if (name === "profile") loadProfile(statement().sql, runAt);
  };
  find(`${name}-tab`).onkeydown = ({ key }) => {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    other.focus();
    other.click();
  };
}
addControls(() => execute());
find("run").onclick = () => execute();
find("verify").onclick = () => execute(true);
find("stop").onclick = () => running?.stop();
find("link").onclick = async () => {
  writeAddress();
  try {
    await navigator.clipboard.writeText(location.href);
    toast("Copied a link to this query. It does not hold the token.");
  } catch {
    toast("The address bar now links to this query; copy it from there.");
  }
};
kind.addEventListener("change", writeAddress);
addEventListener("hashchange", readAddress);
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    execute();
  } else if (event.key === "Escape") {
    running?.stop();
  }
});
if (navigator.userAgent.includes("Mac")) find("run-key").textContent = "⌘ ↵";
start().catch((error) => showMessage("failed", "Failed", sentence(faultOf(error).message)));
