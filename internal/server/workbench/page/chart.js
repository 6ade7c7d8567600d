// The chart and the downloads, which the server draws from a run's latest answer.
// A chart is shown as an image, so nothing in it can act on the page.

/** @import { Picture } from "./types" */
import { Failure, faultOf, request } from "./api.js";
import { find, sentence, toast } from "./dom.js";
import { setSpots } from "./hover.js";
import { hasMap, setMap, withMap } from "./map.js";

export const kind = find("kind", HTMLSelectElement);
const image = find("chart", HTMLImageElement);
const frame = find("picture");
const canvas = find("canvas");
const output = find("output");
const mapFile = find("map-file", HTMLInputElement);
const dark = matchMedia("(prefers-color-scheme: dark)");

/** The CSS pixels to a point of the chart, which suit the page's text. */
const scale = 1.2;

/** The run that is drawn. Its rows may be plain, and are then drawn only in a kind that is chosen. */
let run = { id: "", plain: false };
let drawing = false;
let stale = false;
let drawnIn = "";
/** What the picture is of. It stays if it cannot be drawn again in another size, as after a restart. */
let pictured = { run, kind: "" };

/** Puts the chart beside the table if both fit, and gives its room in points. */
function room() {
  const chartless = output.classList.contains("chartless");
  output.classList.remove("chartless", "stacked");
  const grid = find("grid");
  const stacked = output.classList.toggle("stacked", output.clientWidth < 720 || grid.scrollWidth > grid.clientWidth);
  const [width, height] = [canvas.clientWidth, stacked ? canvas.clientWidth * 0.45 : canvas.clientHeight]
    .map((pixels) => String(Math.max(1, Math.floor(pixels / scale))));
  output.classList.toggle("chartless", chartless);
  return { width, height };
}

/**
 * Asks for a run's answer in a format.
 * @param {string} id
 * @param {string} format
 * @param {Record<string, string>} [fields]
 */
const fetchAs = (id, format, fields) => withMap((map) => {
  const query = new URLSearchParams({ kind: kind.value, map: kind.value === "map" ? map : "", ...fields });
  return request(`runs/${id}/${format}?${query}`, { quiet: format === "picture" });
});

/** Draws a run's answer. Calls made meanwhile are served by one more drawing. */
export async function drawChart(latest = run) {
  if (latest.id !== run.id) frame.classList.add("stale");
  run = latest;
  stale = true;
  if (drawing) return;
  for (drawing = true; stale && run.id; ) {
    stale = false;
    await draw(run);
  }
  drawing = false;
}

/** @param {typeof run} drawn */
async function draw(drawn) {
  const [{ id, plain }, chosen] = [drawn, kind.value];
  /** @param {string} message */
  const refusal = (message) => new Failure({ code: "argument", message });
  let reason = "";
  find("choose-map").hidden = kind.value !== "map";
  try {
    const size = room();
    drawnIn = JSON.stringify(size);
    if (plain && !kind.value) throw refusal("these are plain rows; to draw them anyway, choose a kind of chart");
    if (kind.value === "map" && !hasMap()) throw refusal("a map needs its regions; press Regions… and choose a GeoJSON file");
    /** @type {Picture} */
    const picture = await (await fetchAs(id, "picture", { ...size, dark: String(dark.matches) })).json();
    if (id !== run.id) return;
    URL.revokeObjectURL(image.src);
    image.src = URL.createObjectURL(new Blob([picture.svg], { type: "image/svg+xml" }));
    Object.assign(frame.style, { width: `${picture.width * scale}px`, height: `${picture.height * scale}px` });
    frame.classList.remove("stale");
    setSpots(picture);
    pictured = { run: drawn, kind: chosen };
  } catch (error) {
    if (id !== run.id || (!frame.hidden && pictured.run === drawn && pictured.kind === chosen)) return;
    reason = sentence(faultOf(error).message);
  }
  frame.hidden = reason !== "";
  output.classList.toggle("chartless", frame.hidden);
  find("unchartable").textContent = reason;
  for (const format of ["svg", "png"]) find(format, HTMLButtonElement).disabled = frame.hidden;
}

/** @param {string} format */
async function download(format) {
  try {
    const file = await (await fetchAs(run.id, format)).blob();
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `ballpark.${format}` });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  } catch (error) {
    toast(sentence(faultOf(error).message));
  }
}

/**
 * Chooses a kind, which may come from a link before the server has listed them.
 * @param {string} name
 */
export function setKind(name) {
  if (!Array.from(kind.options).some(({ value }) => value === name)) kind.add(new Option(name));
  kind.value = name;
}

/** @param {string[]} kinds */
export function setKinds(kinds) {
  const chosen = kind.value;
  kind.replaceChildren(kind.options[0], ...kinds.map((name) => new Option(name)));
  kind.value = kinds.includes(chosen) ? chosen : "";
}

for (const format of ["csv", "svg", "png"]) find(format).onclick = () => download(format);
find("choose-map").onclick = () => mapFile.click();
mapFile.onchange = async () => {
  const file = mapFile.files?.[0];
  if (file) await setMap(file).then(() => drawChart({ ...run }), (error) => toast(sentence(`${file.name}: ${faultOf(error).message}`)));
  mapFile.value = "";
};
for (const source of [kind, dark]) source.addEventListener("change", () => drawChart());
// Laying out inside the observer's own call would count as a loop.
new ResizeObserver(() => requestAnimationFrame(() => canvas.clientWidth > 0 && JSON.stringify(room()) !== drawnIn && drawChart())).observe(output);
