// Requests to the server.

/** @import { Fault } from "./types" */
import { replaceToken, token } from "./token.js";

/** A Failure is an error that the server reported, or the lack of a server. */
export class Failure extends Error {
  /** @param {Fault} fault */
  constructor(fault) {
    super(fault.message);
    this.fault = fault;
  }
}

/** @type {Fault} */
export const unreachable = { code: "network", message: "the connection to the server failed; check that it is still running" };

/**
 * Says what went wrong in a request. Anything but a Failure comes from the network.
 * @param {unknown} error
 */
export const faultOf = (error) => (error instanceof Failure ? error.fault : unreachable);

/** The page's settings, variables and temporary views and macros, as the server last gave them. */
let session = "";

/** @param {string} state */
export const setSession = (state) => (session = state);

/**
 * @typedef {object} Options
 * @property {object} [body] A file, or fields to which the session is added. Without one, the request is a GET.
 * @property {AbortSignal} [signal]
 * @property {boolean} [quiet] Whether the page asks by itself, rather than the user.
 */

/**
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<Response>}
 */
export async function request(path, { body, signal, quiet = false } = {}) {
  for (;;) {
    const bearer = await token();
    if (bearer) {
      const response = await fetch(`api/workbench/${path}`, {
        method: body ? "POST" : "GET",
        headers: { Authorization: `Bearer ${bearer}`, "Content-Type": "application/json" },
        body: body instanceof Blob ? body : body && JSON.stringify({ ...body, session }),
        signal,
      });
      if (response.ok) return response;
      if (response.status !== 401) throw new Failure((await response.json()).error);
    }
    if (!(await replaceToken(bearer, quiet))) throw new Failure({ code: "unauthorized", message: "the server needs its token" });
  }
}

/**
 * Is request, for a response that is JSON.
 * @param {string} path
 * @param {Options} [options]
 */
export const ask = async (path, options) => (await request(path, options)).json();

/**
 * Reads server-sent events, each of which is one line of JSON.
 * @param {Response} response
 */
export async function* events(response) {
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
