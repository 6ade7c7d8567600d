// A histogram with a brush. A drag picks a run of bins or moves it, and so do the arrow keys.

/** @import { Facet, Tally } from "./types" */
/** @import { Plot } from "./facet.js" */
import { make, shape } from "./dom.js";
import { hideTip, showLiveTip, showTip } from "./tip.js";

/**
 * @param {number} a
 * @param {number} b
 */
const between = (a, b) => Array.from({ length: Math.abs(a - b) + 1 }, (_, i) => Math.min(a, b) + i);

/**
 * @param {Facet} facet
 * @param {(picked: number[]) => void} pick
 * @returns {Plot}
 */
export function bins(facet, pick) {
  const n = facet.bars.length;
  const [brush, pointed, passed, picked, bounds] = ["brush", "pointed", "passed", "picked", "bounds"].map((name) => shape("path", { class: name }));
  const picture = shape("svg", { viewBox: `0 0 ${n} 1`, preserveAspectRatio: "none" });
  picture.append(brush, pointed, passed, picked, bounds);
  const top = make("small", { className: "top" });
  const area = make("div", { className: "area", tabIndex: 0, role: "group", ariaLabel: `Range of ${facet.column}; the arrow keys pick one` }, picture);
  const ticks = facet.bars.flatMap(({ tick }, i) => {
    const label = make("small", { className: i === 0 ? "first" : "" }, tick);
    label.style.left = `${(100 * i) / n}%`;
    return tick && i < 0.93 * n ? [label] : [];
  });
  /** @type {Tally | undefined} */
  let shown;

  /** @type {(i: number, width: number, height: number) => string} */
  const box = (i, width, height) => `M${i} 1v${-height}h${width}v${height}z`;
  /** @param {number} i */
  const clamped = (i) => Math.min(n - 1, Math.max(0, i));

  /** @param {PointerEvent} event */
  function binAt({ x }) {
    const { left, width } = area.getBoundingClientRect();
    return clamped(Math.floor(((x - left) / width) * n));
  }

  /** @param {number} by */
  function slide(by, run = facet.picked) {
    const step = Math.min(n - 1 - run[run.length - 1], Math.max(-run[0], by));
    pick(run.map((i) => i + step));
  }

  /** @type {{ from: number, held: number[] | undefined, moved: boolean } | undefined} */
  let drag;
  area.onpointerdown = (event) => {
    if (event.button !== 0) return;
    const from = binAt(event);
    drag = { from, held: facet.picked.includes(from) ? facet.picked : undefined, moved: false };
    area.setPointerCapture(event.pointerId);
    if (!drag.held) pick([from]);
  };
  area.onpointermove = (event) => {
    const i = binAt(event);
    if (drag) drag.moved ||= i !== drag.from;
    if (drag?.held) slide(i - drag.from, drag.held);
    else if (drag) pick(between(drag.from, i));
    area.classList.toggle("held", facet.picked.includes(i));
    pointed.setAttribute("d", box(i, 1, 1));
    showLiveTip(() => showTip(event, facet.bars[i].label, [["rows", shown?.counts[i].text ?? "…"]]));
  };
  area.onpointerup = () => {
    if (drag?.held && !drag.moved) pick([]);
  };
  area.onlostpointercapture = () => (drag = undefined);
  area.onpointerleave = () => {
    pointed.removeAttribute("d");
    hideTip();
  };
  area.onkeydown = (event) => {
    const [run, by] = [facet.picked, { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
    if (event.key === "Escape") pick([]);
    if (!by) return;
    event.preventDefault();
    if (run.length === 0) pick([by > 0 ? 0 : n - 1]);
    else if (event.shiftKey) pick(between(run[0], Math.max(run[0], clamped(run[run.length - 1] + by))));
    else slide(by);
  };

  return {
    element: make("div", { className: "bins" }, top, area, make("div", { className: "ticks" }, ...ticks)),
    paint(tally) {
      shown = tally;
      const [counts, run, gap] = [tally?.counts ?? [], facet.picked, n > 60 ? 0 : 0.06];
      /** @param {boolean} inside */
      const columns = (inside) =>
        counts.map(({ size }, i) => (inside === (run.length === 0 || run.includes(i)) ? box(i + gap, 1 - 2 * gap, size) : "")).join("");
      picked.setAttribute("d", columns(true));
      passed.setAttribute("d", columns(false));
      bounds.setAttribute("d", counts.map(({ lo, hi }, i) => (lo < hi ? `M${i + 0.5} ${1 - lo}V${1 - hi}M${i + 0.3} ${1 - lo}h.4M${i + 0.3} ${1 - hi}h.4` : "")).join(""));
      brush.setAttribute("d", run.length > 0 ? box(run[0], run.length, 1) : "");
      top.textContent = tally?.top ?? "";
    },
  };
}
