// The regions for maps: a GeoJSON file that the user has chosen, which the server keeps for a while.

import { ask, faultOf } from "./api.js";

/** @type {File | undefined} */
let file;
let id = "";

export const hasMap = () => file !== undefined;

/**
 * Sends a file to the server. If that refuses it, the one before stays.
 * @param {File} chosen
 */
export async function setMap(chosen) {
  id = await ask("maps", { body: chosen });
  file = chosen;
}

/**
 * Makes a request with the id of the map, which is blank if there is none.
 * @template T
 * @param {(id: string) => Promise<T>} send
 */
export async function withMap(send) {
  try {
    return await send(id);
  } catch (error) {
    if (!file || faultOf(error).code !== "no_map") throw error;
    const again = file;
    [file, id] = [undefined, ""]; // in case it can no longer be read
    await setMap(again);
    return send(id);
  }
}
