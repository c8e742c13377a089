// The call paths as a tree of frames, merged by name only as far as they are looked at.

import { data, functions } from "page/data.js";
import { unique } from "page/lists.js";

export const SMALL_CALLS = "(small calls)";

const { parents } = data.profiles.paths;
/** @param {"name" | "folded"} spelling */
export const pathNames = (spelling) =>
  data.profiles.paths.functions.map((position) => functions[position]?.[spelling] ?? SMALL_CALLS);
/** @type {Map<number, number[]>} */
const callees = new Map();
parents.forEach((parent, path) =>
  (callees.get(parent) ?? callees.set(parent, []).get(parent))?.push(path),
);

/** @param {Float64Array} own */
function inclusive(own) {
  const sums = own.slice();
  for (let path = sums.length - 1; path >= 0; path--)
    if (parents[path] >= 0) sums[parents[path]] += sums[path];
  return sums;
}

export class Frame {
  /** @type {Frame[] | undefined} */
  #children;
  /** The paths that it stands for, and for each the path whose weight it carries. */
  paths = /** @type {number[]} */ ([]);
  sources = /** @type {number[]} */ ([]);

  /**
   * @param {string} name
   * @param {Frame | null} parent
   * @param {{sides: Float64Array[], names: string[], isInverted: boolean}} tree
   */
  constructor(name, parent, tree) {
    this.name = name;
    this.parent = parent;
    this.tree = tree;
    /** One for each side. */
    this.weights = tree.sides.map(() => 0);
  }

  /**
   * @param {Float64Array[]} own Each side's weight at the end of each path.
   * @param {string[]} names Of each path's frame.
   * @param {boolean} isInverted
   */
  static root(own, names, isInverted) {
    const root = new Frame("all", null, {
      sides: isInverted ? own : own.map(inclusive),
      names,
      isInverted,
    });
    root.weights = own.map((side) => side.reduce((total, weight) => total + weight, 0));
    return root;
  }

  get size() {
    return this.weights.reduce((total, weight) => total + weight) / this.weights.length;
  }

  /** The positions in `functions` of those that it merges. */
  get positions() {
    return unique(this.paths.map((path) => data.profiles.paths.functions[path])).filter(
      (position) => position >= 0,
    );
  }

  /** Its callees, or its callers if the tree is inverted; widest first. */
  get children() {
    return (this.#children ??= this.#expand());
  }

  /** @returns {Frame[]} */
  #expand() {
    const { sides, names, isInverted } = this.tree;
    /** @type {Map<string, Frame>} */
    const children = new Map();
    /** @type {(path: number, source: number) => void} */
    const add = (path, source) => {
      if (path < 0 || sides.every((side) => side[source] === 0)) return;
      const child = children.get(names[path]) ?? new Frame(names[path], this, this.tree);
      children.set(child.name, child);
      child.paths.push(path);
      child.sources.push(source);
      sides.forEach((side, position) => (child.weights[position] += side[source]));
    };
    if (!isInverted)
      for (const path of this.parent ? this.paths : [-1])
        callees.get(path)?.forEach((own) => add(own, own));
    else if (this.parent)
      this.paths.forEach((path, position) => add(parents[path], this.sources[position]));
    else parents.forEach((_, path) => add(path, path));
    return [...children.values()].sort((a, b) => b.size - a.size || (a.name < b.name ? -1 : 1));
  }

  /** From below the root down to itself. */
  get trail() {
    const frames = [];
    for (let frame = /** @type {Frame} */ (this); frame.parent; frame = frame.parent)
      frames.push(frame);
    return frames.reverse();
  }
}

/**
 * The weight of the stacks that have a matching frame. Each counts once, however many it has.
 * @param {Float64Array} own
 * @param {string[]} names
 * @param {(name: string) => boolean} matches
 */
export function matchedWeight(own, names, matches) {
  const isMatched = new Uint8Array(own.length);
  let total = 0;
  for (let path = 0; path < own.length; path++) {
    isMatched[path] = Number(isMatched[parents[path]] === 1 || matches(names[path]));
    total += isMatched[path] * own[path];
  }
  return total;
}
