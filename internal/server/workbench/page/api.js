// Requests to the server.

/** @import { Fault, RunEvent, View } from "./types" */
import { askForToken, token } from "./token.js";

/** A Failure is an error that the server reported, or the lack of a server. */
export class Failure extends Error {
  /** @param {Fault} fault */
  constructor(fault) {
    super(fault.message);
    this.fault = fault;
  }
}

/** @type {Fault} */
const unreachable = { code: "network", message: "the connection to the server failed; check that it is still running" };

/**
 * Says what went wrong in a request. Anything but a Failure comes from the network.
 * @param {unknown} error
 */
export const faultOf = (error) => (error instanceof Failure ? error.fault : unreachable);

/** The page's settings, variables and temporary views and macros, as the server last gave them. */
let session = "";

/**
 * Sends a GET, or a POST if there is a body, to which it adds the session. It asks for the token until the server takes it.
 * @param {string} path
 * @param {{ body?: object, signal?: AbortSignal }} [options]
 * @returns {Promise<Response>}
 */
export async function request(path, { body, signal } = {}) {
  for (;;) {
    if (!token()) await askForToken();
    const response = await fetch(`api/workbench/${path}`, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" },
      body: body && JSON.stringify({ ...body, session }),
      signal,
    });
    if (response.ok) return response;
    if (response.status !== 401) throw new Failure((await response.json()).error);
    await askForToken();
  }
}

/**
 * Reads server-sent events, each of which is one line of JSON.
 * @param {Response} response
 * @returns {AsyncGenerator<RunEvent>}
 */
async function* events(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  for (let chunk; (chunk = (await reader?.read())?.value) !== undefined; ) {
    const lines = (partial + chunk).split("\n");
    partial = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("data: ")) yield JSON.parse(line.slice("data: ".length));
    }
  }
}

/** A Run is one execution of a statement. */
export class Run {
  id = "";
  #connection = new AbortController();

  /**
   * Yields each view up to the last, or throws. Once abandoned, it yields no more.
   * @param {string} sql
   * @param {boolean} [verify]
   * @returns {AsyncGenerator<View>}
   */
  async *views(sql, verify) {
    const { signal } = this.#connection;
    for await (const { id, view, error, session: changed } of events(await request("runs", { body: { sql, verify }, signal }))) {
      signal.throwIfAborted();
      this.id ||= id ?? "";
      session = changed ?? session;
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
