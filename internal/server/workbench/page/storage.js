// What the browser keeps for the page. It may be full or forbidden, and the page then works without it.

/** @typedef {"sessionStorage" | "localStorage"} Shelf The first lasts as long as the tab. */

/**
 * @param {Shelf} shelf
 * @param {string} name
 */
export function recall(shelf, name) {
  try {
    return window[shelf].getItem(`ballpark.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

/**
 * @param {Shelf} shelf
 * @param {string} name
 * @param {string | undefined} value With none, it is forgotten.
 * @returns {boolean} Whether that worked.
 */
export function keep(shelf, name, value) {
  try {
    if (value === undefined) window[shelf].removeItem(`ballpark.${name}`);
    else window[shelf].setItem(`ballpark.${name}`, value);
    return true;
  } catch {
    return false;
  }
}
