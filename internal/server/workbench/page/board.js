// The linked charts of one table, and the requests that keep them up with their filters.
//
// A change of filter gets a glance at every other chart, which is rough and quick. Once the
// filters have rested, the charts sharpen. Each card records the filters that it has news under.

/** @import { Board as Opened, Entry, Facet, FacetEvent } from "./types" */
import { ask, events, faultOf, request } from "./api.js";
import { Card } from "./facet.js";

/** How long the filters rest before the charts sharpen. */
const rest = 150;
/** How long a glance at filters that have since changed may go on. A quick one is worth showing, so that a drag is followed. */
const patience = 300;

/** @type {Facet} Stands for one that is not surveyed, or has no bars. */
const blank = { column: "", ranged: false, bars: [], about: "", picked: [], peak: 0 };

export class Board {
  /** @type {Card[]} The first counts all the rows that pass, and is not on the page. */
  cards;
  /** Whether some columns could not be surveyed, for want of the server. */
  broken = false;
  #sampled = false;
  #paused = false;
  #life = new AbortController();
  #sharpening = new AbortController();
  /** @type {{ connection: AbortController, began: number } | undefined} */
  #glancing;
  #timer = 0;
  #opening;
  #open;
  #changed;

  /**
   * @param {string} table
   * @param {(sql: string) => void} open Shows a chart as a query.
   * @param {() => void} changed Called when the filters or the first card have.
   */
  constructor(table, open, changed) {
    this.table = table;
    this.#open = open;
    this.#changed = changed;
    this.cards = [new Card("", open)];
    this.#opening = ask("explore/board", { body: { table }, signal: this.#life.signal }).then((/** @type {Opened} */ { sampled, facets }) => {
      this.#sampled = sampled;
      this.#setFacet(this.cards[0], facets[0]);
    });
  }

  /**
   * Adds a card for each of some columns, and gives those.
   * @param {Entry[]} columns
   */
  add(columns) {
    const added = columns.map(({ name }) => new Card(name, this.#open));
    const body = { table: this.table, columns: columns.map(({ name, about }) => ({ name, type: about })) };
    this.cards.push(...added);
    this.#opening
      .then(() => this.#stream("survey", body, this.#life.signal, ({ index, facet, error }) => {
        if (facet) this.#setFacet(added[index], facet);
        else added[index].show(undefined, error?.message);
      }))
      .catch((error) => {
        this.broken = true;
        for (const card of added.filter(({ facet }) => !facet)) card.show(undefined, faultOf(error).message);
      });
    return added;
  }

  /**
   * @param {Card} card
   * @param {Facet} facet
   */
  #setFacet(card, facet) {
    card.setFacet({ ...facet, picked: [] }, () => this.update());
    this.update();
  }

  /**
   * @param {string} route
   * @param {object} body
   * @param {AbortSignal} signal
   * @param {(event: FacetEvent) => void} hear
   */
  async #stream(route, body, signal, hear) {
    for await (const event of events(await request(`explore/${route}`, { body, signal }))) {
      signal.throwIfAborted();
      hear(event);
    }
  }

  /**
   * Names the picks of all the cards but one.
   * @param {Card} card
   */
  #filters(card) {
    return this.cards.map((other, i) => (other !== card && other.facet?.picked.length ? `${i}:${other.facet.picked};` : "")).join("") || "none";
  }

  /** @param {"heard" | "settled"} field */
  #lacking(field) {
    return this.cards.filter((card) => card.facet && card[field] !== this.#filters(card));
  }

  /** Says of each card whether its counts are for other filters, and whether they may still sharpen. */
  #mark() {
    for (const card of this.cards.filter(({ facet }) => facet)) {
      const filters = this.#filters(card);
      card.element.ariaBusy = String(card.heard !== filters);
      card.element.classList.toggle("sharpening", card.settled !== filters);
    }
    this.#changed();
  }

  /**
   * Asks for the counts of some cards, and shows them as they come.
   * @param {Card[]} cards
   * @param {boolean} sharp
   * @param {AbortSignal} signal
   */
  async #count(cards, sharp, signal) {
    const filters = this.cards.map((card) => this.#filters(card));
    const wanted = cards.map((card) => this.cards.indexOf(card));
    const facets = this.cards.map(({ facet, tally }) => ({ ...(facet ?? blank), peak: tally?.peak ?? 0 }));
    /** @param {FacetEvent} event */
    const hear = ({ index, tally, error }) => {
      const card = this.cards[index];
      const blurrier = tally && card.tally && card.heard === filters[index] && tally.blur > card.tally.blur;
      if (!blurrier) card.show(tally, error?.message);
      card.heard = filters[index];
      card.settled = !tally || tally.done ? filters[index] : "";
      this.#mark();
    };
    try {
      await this.#stream("tally", { table: this.table, sampled: this.#sampled, facets, wanted, sharp }, signal, hear);
    } catch (error) {
      if (!signal.aborted) for (const index of wanted.filter((i) => this.cards[i].settled !== filters[i])) hear({ index, error: faultOf(error) });
    }
  }

  /** Brings the cards up to the filters, from now on. */
  async update() {
    this.#mark();
    if (this.#paused) return;
    this.#sharpening.abort();
    clearTimeout(this.#timer);
    if (this.#glancing) {
      const { connection, began } = this.#glancing;
      this.#timer = setTimeout(() => connection.abort(), began + patience - performance.now());
      return;
    }
    const state = () => this.cards.map((card) => card.facet && this.#filters(card)).join();
    const [before, behind] = [state(), this.#lacking("heard")];
    if (behind.length > 0) {
      this.#glancing = { connection: new AbortController(), began: performance.now() };
      await this.#count(behind, false, this.#glancing.connection.signal);
      this.#glancing = undefined;
    }
    clearTimeout(this.#timer);
    if (state() !== before) this.update();
    else if (!this.#paused) this.#timer = setTimeout(() => this.#sharpen(), rest);
  }

  #sharpen() {
    const rough = this.#lacking("settled");
    this.#sharpening = new AbortController();
    if (rough.length > 0) this.#count(rough, true, this.#sharpening.signal);
  }

  /** Stops counting, until it is resumed. */
  pause() {
    this.#paused = true;
    clearTimeout(this.#timer);
    this.#sharpening.abort();
    this.#glancing?.connection.abort();
  }

  /** Counts all again, since the table or the session may have changed. */
  resume() {
    this.#paused = false;
    for (const card of this.cards) card.heard = card.settled = "";
    this.update();
  }

  close() {
    this.pause();
    this.#life.abort();
  }
}
