// Joins the parts of the page: its two modes, the catalog, the address and the keys.

/** @import { Catalog } from "./types" */
import { readAddress, replaceText, writeAddress } from "./address.js";
import { showMessage } from "./answer.js";
import { faultOf, request } from "./api.js";
import { kind, setKind, setKinds } from "./chart.js";
import { addControls, showSettings } from "./controls.js";
import { find, sentence, toast } from "./dom.js";
import { editor, insertName, setKeywords, text } from "./editor.js";
import { explore, explored, openExplore, pauseExplore, setTables } from "./explore.js";
import { openHistory } from "./history.js";
import { openProfile } from "./profile.js";
import { execute, executeWith, querying, reset, stop } from "./query.js";
import { browse, showCatalog } from "./sidebar.js";
import { announce } from "./statement.js";
import { undo } from "./third_party/codemirror.js";
import { signing } from "./token.js";

const exploring = () => !find("explore").hidden;

function link() {
  writeAddress(exploring() ? { explore: explored() } : { sql: text(), chart: kind.value });
}

/** @param {"query" | "explore"} mode */
function setMode(mode) {
  browse(false);
  for (const name of ["query", "explore"]) {
    find(name).hidden = name !== mode;
    find(`${name}-mode`).ariaPressed = String(name === mode);
  }
  if (mode === "query") pauseExplore();
}

/** @param {string} [table] By default, the one before. */
function exploreTable(table) {
  setMode("explore");
  explore(table);
  link();
}

function showQuery() {
  setMode("query");
  link();
}

/** @param {string} sql */
function openText(sql, run = true) {
  replaceText(sql);
  kind.value = "";
  showQuery();
  if (run) execute();
  else editor.focus();
}

/** @param {string} name */
function insert(name) {
  if (exploring()) showQuery();
  browse(false);
  insertName(name);
}

let shownCatalog = "";

/** Shows the catalog, if it has changed. The first time, it runs an example in an empty editor. */
async function loadCatalog() {
  const json = await (await request("catalog", { body: {}, quiet: true })).text();
  const first = !shownCatalog;
  announce();
  if (json === shownCatalog) return;
  shownCatalog = json;
  /** @type {Catalog} */
  const catalog = JSON.parse(json);
  showCatalog(catalog, { run: openText, insert, explore: exploreTable });
  showSettings(catalog.settings);
  setKinds(catalog.kinds);
  setKeywords(catalog.keywords);
  setTables([...catalog.tables, ...catalog.views]);
  if (!first || exploring()) return;
  editor.focus();
  if (!text() && catalog.examples.length > 0) openText(catalog.examples[0].sql);
}

function refreshCatalog() {
  loadCatalog().catch((error) => {
    const { code, message } = faultOf(error);
    if (!shownCatalog && code !== "unauthorized") showMessage("failed", "Failed", sentence(message));
  });
}

/** Shows what the address has come to be. No answer stays under another query. */
function followAddress() {
  const before = text();
  const { chart = "", explore: table } = readAddress();
  if (text() !== before) reset();
  if (text() !== before || chart) setKind(chart);
  if (table) exploreTable(table);
  else setMode("query");
}

addControls(executeWith);
openHistory(openText);
openExplore(openText, link);
openProfile((error) => {
  find("answer-tab").focus();
  executeWith("error", error);
});
find("query-mode").onclick = showQuery;
find("explore-mode").onclick = () => exploreTable();
find("link").onclick = async () => {
  link();
  try {
    await navigator.clipboard.writeText(location.href);
    toast("Copied a link to this query. It does not hold the token.");
  } catch {
    toast("The address bar now links to this query; copy it from there.");
  }
};
kind.addEventListener("change", link);
querying.addEventListener("start", link);
querying.addEventListener("session", refreshCatalog);
signing.addEventListener("change", refreshCatalog);
signing.addEventListener("change", () => exploring() && explore());
addEventListener("focus", refreshCatalog); // tables are added from a terminal, so look again on the way back
addEventListener("popstate", followAddress);
addEventListener("keydown", (event) => {
  const command = event.ctrlKey || event.metaKey;
  if (event.defaultPrevented || exploring()) return;
  if (event.key === "Enter" && command) {
    event.preventDefault();
    execute();
  } else if (event.key === "z" && command && find("query").contains(document.activeElement)) { // after a control, which keeps the focus
    event.preventDefault();
    undo(editor);
  } else if (event.key === "Escape") {
    stop();
  }
});
if (navigator.userAgent.includes("Mac")) find("run-key").textContent = "⌘ ↵";
followAddress();
refreshCatalog();
