// The state of the page. It is all in the address, so that a link restores it.

import { isFilter } from "page/compute/selection.js";

export const state = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} name */
export const setting = (name) => state().get(name);

/**
 * The address after `changes`. A change of view keeps only the filters, the clock and the two sides.
 * @param {Changes} changes
 */
export function addressWith(changes) {
  const isKept = (/** @type {string} */ name) =>
    !("view" in changes) || isFilter(name) || /^(base|new|clock)$/.test(name);
  const kept = [...state()].filter(([name]) => isKept(name) && !(name in changes));
  const next = new URLSearchParams(kept);
  for (const [name, texts] of Object.entries(changes)) {
    for (const text of [texts ?? []].flat()) next.append(name, text);
  }
  return `#${next}`;
}

/** In a notebook's frame, a bare `#…` would be taken as relative to the notebook. */
const absolute = (/** @type {string} */ hash) => location.href.split("#")[0] + hash;

/**
 * Unlike a change of `location`, this never scrolls the page.
 * @param {Changes} changes
 */
export function go(changes) {
  const hash = addressWith(changes);
  if (hash !== (location.hash || "#")) history.pushState(null, "", absolute(hash));
  dispatchEvent(new Event("hashchange"));
}

/** @param {Changes} changes They change the address without drawing the page again. */
export const remember = (changes) =>
  history.replaceState("shown", "", absolute(addressWith(changes)));
