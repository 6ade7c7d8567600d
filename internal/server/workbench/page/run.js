// One execution of a statement.

/** @import { RunEvent, View } from "./types" */
import { events, Failure, request, setSession, unreachable } from "./api.js";
import { withMap } from "./map.js";

export class Run {
  id = "";
  #connection = new AbortController();

  /**
   * Yields each view up to the last, or throws. Once abandoned, it yields no more.
   * @param {{ sql: string } | { check: string }} asked A statement, or the run whose answer is to be checked.
   * @returns {AsyncGenerator<View>}
   */
  async *views(asked) {
    const { signal } = this.#connection;
    /** @type {AsyncGenerator<RunEvent>} */
    const stream = events(await withMap((map) => request("runs", { body: { ...asked, map }, signal })));
    for await (const { id, view, error, session } of stream) {
      signal.throwIfAborted();
      this.id ||= id ?? "";
      if (session) setSession(session);
      if (error) throw new Failure(error);
      if (view) yield view;
      if (view && view.state !== "reading") return;
    }
    throw new Failure(unreachable);
  }

  /** Ends the run early, with its answer so far as the last view. */
  stop() {
    if (!this.id) return this.abandon();
    request(`runs/${this.id}/stop`, { body: {} }).catch(() => this.abandon());
  }

  abandon() {
    this.#connection.abort(new Failure({ code: "cancelled", message: "cancelled" }));
  }
}
