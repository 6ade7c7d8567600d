// The chart of one column: its bars, their bounds, and the picking of some.

/** @import { Facet, Tally } from "./types" */
import { bins } from "./bins.js";
import { make, once, sentence } from "./dom.js";
import { hideTip, refreshTip, showLiveTip, showTip } from "./tip.js";

/**
 * @typedef {object} Plot The part of a card that depends on the kind of its bars.
 * @property {HTMLElement} element
 * @property {(tally: Tally | undefined) => void} paint It also shows what is picked.
 */

/** @param {number} share */
const percent = (share) => `${100 * share}%`;

/**
 * Draws a bar across the card for each value. A click picks it, or lets it go.
 * @param {Facet} facet
 * @param {(picked: number[]) => void} pick
 * @returns {Plot}
 */
function values(facet, pick) {
  const rows = facet.bars.map(({ label }, i) => {
    const [fill, bounds, count] = ["fill", "bounds", "count"].map((className) => make("span", { className }));
    const button = make("button", { className: "value" },
      make("span", { className: "label" }, label), make("span", { className: "track" }, fill, bounds), count);
    button.onclick = () => pick(facet.picked.includes(i) ? facet.picked.filter((other) => other !== i) : [...facet.picked, i]);
    button.onpointermove = (event) => showLiveTip(() => showTip(event, label, [["rows", count.textContent ?? ""]]));
    button.onpointerleave = hideTip;
    return { button, fill, bounds, count };
  });
  const element = make("div", { className: "values" }, ...rows.map(({ button }) => button));
  return {
    element,
    paint(tally) {
      element.classList.toggle("picking", facet.picked.length > 0);
      if (tally?.blur) element.classList.add("estimated"); // for good, so that the bars keep their room as they sharpen
      for (const [i, { button, fill, bounds, count }] of rows.entries()) {
        const { size, lo, hi, text } = tally?.counts[i] ?? { size: 0, lo: 0, hi: 0, text: "" };
        button.ariaPressed = String(facet.picked.includes(i));
        fill.style.width = percent(size);
        Object.assign(bounds.style, { left: percent(lo), width: percent(hi - lo) });
        bounds.hidden = lo === hi;
        count.textContent = text;
      }
    },
  };
}

/** A Card is a facet on the page, from before it is surveyed. */
export class Card {
  /** @type {Facet | undefined} */
  facet;
  /** @type {Tally | undefined} */
  tally;
  /** The filters that it last had news under, and those under which that was the last. */
  heard = "";
  settled = "";

  /** @type {Plot | undefined} */
  #plot;
  #precision = make("small", { className: "precision" });
  #about = make("p", { className: "about" }, "Looking at its values…");
  #open = make("button", { className: "quiet", hidden: true, title: "Open as a query" }, "SQL");

  /**
   * @param {string} name
   * @param {(sql: string) => void} open
   */
  constructor(name, open) {
    this.#open.onclick = once(() => this.tally && open(this.tally.sql));
    this.element = make("figure", { className: "card facet", ariaLabel: name },
      make("figcaption", {}, make("b", {}, name), this.#precision, this.#open), this.#about);
  }

  /**
   * @param {Facet} facet
   * @param {() => void} picked Called after its picks have changed.
   */
  setFacet(facet, picked) {
    this.#about.textContent = sentence(facet.about);
    if (facet.bars.length === 0) return;
    this.facet = facet;
    this.#plot = (facet.ranged ? bins : values)(facet, (bars) => {
      if (String(bars) === String(facet.picked)) return;
      this.pick(bars);
      picked();
    });
    this.#about.before(this.#plot.element);
    this.#plot.paint(undefined);
  }

  /** @param {number[]} bars */
  pick(bars) {
    if (this.facet) this.facet.picked = bars;
    this.#plot?.paint(this.tally);
  }

  /**
   * @param {Tally | undefined} tally
   * @param {string} [failure] Why there is none.
   */
  show(tally, failure) {
    this.tally = tally;
    this.#plot?.paint(tally);
    if (this.element.matches(":hover")) refreshTip();
    this.#open.hidden = !tally;
    Object.assign(this.#precision, { textContent: tally?.precision ?? "", title: tally?.promise ?? "" });
    this.#about.textContent = sentence(failure ?? [this.facet?.about, tally?.aside].filter(Boolean).join("; "));
    this.#about.classList.toggle("failed", failure !== undefined);
  }

  /** Says in words what is picked. */
  get picks() {
    const { ranged, bars = [], picked = [] } = this.facet ?? {};
    if (!ranged || picked.length < 2) return picked.map((i) => bars[i].label).join(", ");
    const [{ first }, { last }] = [bars[picked[0]], bars[picked[picked.length - 1]]];
    if (first) return last ? `${first} to ${last}` : `from ${first}`;
    return last ? `up to ${last}` : "any value";
  }
}
