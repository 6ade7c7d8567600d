// The tabs for the answer and for its profile.

import { find } from "./dom.js";

const tabs = /** @type {const} */ (["answer", "profile"]);

/** @param {(typeof tabs)[number]} selected */
export function selectTab(selected) {
  for (const name of tabs) {
    Object.assign(find(`${name}-tab`), { ariaSelected: String(name === selected), tabIndex: name === selected ? 0 : -1 });
    find(name).hidden = name !== selected;
  }
}

for (const [i, name] of tabs.entries()) {
  const other = find(`${tabs[1 - i]}-tab`);
  find(`${name}-tab`).onclick = () => selectTab(name);
  find(`${name}-tab`).onkeydown = ({ key }) => {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    other.focus();
    other.click();
  };
}
