// The state of the page, which is all in its address, so that a link restores it.

/** @typedef {Record<string, string | string[] | null | undefined>} Changes */

export const state = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} name */
export const setting = (name) => state().get(name);

/** @param {string} name */
export const isFilter = (name) => /^(in|missing|min|max)\./.test(name);

/**
 * The address after `changes`. Another view keeps the selection and the sides, and forgets the rest.
 * @param {Changes} changes
 */
export function addressWith(changes) {
  const isKept = (/** @type {string} */ name) =>
    !("view" in changes) || isFilter(name) || /^(base|new)$/.test(name);
  const next = new URLSearchParams(
    [...state()].filter(([name]) => isKept(name) && !(name in changes)),
  );
  for (const [name, values] of Object.entries(changes)) {
    for (const value of [values ?? []].flat()) next.append(name, value);
  }
  return `#${next}`;
}

/** In a notebook's frame, a bare `#…` would be taken as relative to the notebook. */
const absolute = (/** @type {string} */ hash) => location.href.split("#")[0] + hash;

/** @param {string} hash */
export function visit(hash) {
  location.href = absolute(hash);
}

/** @param {Changes} changes */
export const go = (changes) => visit(addressWith(changes));

/** @param {Changes} changes Of a part that redraws itself. */
export const remember = (changes) =>
  history.replaceState("shown", "", absolute(addressWith(changes)));
