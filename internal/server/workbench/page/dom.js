// The only way that the page makes elements. A string child is always text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {(Node | string | false | undefined)[]} children Those that are false or undefined are left out.
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

/**
 * Makes an element of SVG.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 */
export function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * Finds an element of index.html.
 * @template {Element} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof (type ?? HTMLElement))) throw new Error(`the page lacks #${id}`);
  return /** @type {T} */ (/** @type {Element} */ (element));
}

/**
 * Makes a bar that is filled to a share of its width.
 * @param {number} share
 */
export function meter(share) {
  const fill = make("span");
  fill.style.width = `${100 * Math.min(1, share)}%`;
  return make("span", { className: "meter", ariaHidden: "true" }, fill);
}

/**
 * @param {string} state Which colours it.
 * @param {string} text
 */
export const badge = (state, text) => make("span", { className: `badge ${state}` }, text);

/**
 * Makes a handler of clicks that passes over the second of a double click, by when something else may be under the pointer.
 * @param {() => void} act
 * @returns {(event: MouseEvent) => void}
 */
export const once = (act) => ({ detail }) => {
  if (detail < 2) act();
};

/**
 * Turns one of the server's remarks into a sentence.
 * @param {string} remark
 */
export function sentence(remark) {
  return remark.charAt(0).toUpperCase() + remark.slice(1) + (/(^|[.!?])$/.test(remark) ? "" : ".");
}

let toastTimer = 0;

/**
 * Shows a message for a few seconds.
 * @param {string} message
 */
export function toast(message) {
  find("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => find("toast").replaceChildren(), 4000);
}
