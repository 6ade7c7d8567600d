// The values of the part of the chart that the pointer, or an arrow key, is on.

/** @import { Picture } from "./types" */
import { find } from "./dom.js";
import { hideTip, showTip } from "./tip.js";

const frame = find("picture");
const overlay = find("overlay", SVGSVGElement);
const outline = find("spot", SVGPathElement);
const probe = document.createElement("canvas").getContext("2d");

/** @type {Picture} */
let picture = { svg: "", width: 1, height: 1, spots: [] };
/** @type {Path2D[] | undefined} */
let paths;
/** @type {PointerEvent | undefined} */
let pointer;
let shown = -1;

/**
 * @param {number} index Of a spot, or -1 for none.
 * @param {{ x: number, y: number }} [at] By default, its middle.
 */
function show(index, at) {
  const spot = picture.spots[index];
  const showing = shown >= 0;
  shown = spot ? index : -1;
  outline.setAttribute("d", spot?.outline ?? "");
  if (!spot) return showing && hideTip();
  const { x, y, width, height } = outline.getBoundingClientRect();
  showTip(at ?? { x: x + width / 2, y: y + height / 2 }, spot.title, spot.values);
}

/** @param {PointerEvent | undefined} event */
function point(event) {
  pointer = event;
  if (!event) return show(-1);
  const { left, bottom, width } = frame.getBoundingClientRect();
  const [x, y] = [event.x - left, bottom - event.y].map((pixels) => (pixels * picture.width) / width);
  paths ??= picture.spots.map((spot) => new Path2D(spot.outline));
  show(paths.findIndex((path) => probe?.isPointInPath(path, x, y)), event);
}

/** @param {Picture} drawn The one that is shown from now on. */
export function setSpots(drawn) {
  picture = drawn;
  paths = undefined;
  overlay.setAttribute("viewBox", `0 0 ${drawn.width} ${drawn.height}`);
  point(pointer);
}

frame.onpointermove = frame.onpointerdown = point;
frame.onpointerleave = find("canvas").onblur = () => point(undefined);
find("canvas").onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  show(Math.min(picture.spots.length - 1, Math.max(0, shown + step)));
};
