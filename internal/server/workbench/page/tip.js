// The values that show beside the pointer.

import { find, make } from "./dom.js";

const tip = find("tip");

/**
 * @param {{ x: number, y: number }} at In the window.
 * @param {string} title
 * @param {[name: string, value: string][]} values
 */
export function showTip({ x, y }, title, values) {
  const offset = 14;
  tip.replaceChildren(make("b", {}, title), ...values.map(([name, value]) => make("p", {}, make("span", {}, name), make("span", {}, value))));
  tip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tip;
  const { clientWidth, clientHeight } = document.documentElement;
  tip.style.left = `${Math.max(4, x + offset + width > clientWidth ? x - offset - width : x + offset)}px`;
  tip.style.top = `${Math.max(4, y + offset + height > clientHeight ? y - offset - height : y + offset)}px`;
}

/** @type {(() => void) | undefined} */
let again;

/**
 * Shows a tip whose values may change while the pointer rests.
 * @param {() => void} show
 */
export function showLiveTip(show) {
  show();
  again = show;
}

export const refreshTip = () => again?.();

export function hideTip() {
  again = undefined;
  tip.hidden = true;
}

addEventListener("scroll", hideTip, true);
