// The two sides that the address compares.

import { setting } from "page/address.js";
import { unique } from "page/compute/lists.js";
import { choice } from "page/links.js";

export const ONE_CONFIG = {
  what: "a comparison needs two configs, and the page has one",
  fix: "load each build with its own `--config`, or run `hotspotdb record --param build=old,new`",
};

/** @type {(comparisons: Comparisons, base: Side) => Side[]} */
export const comparableWith = ({ sides }, base) =>
  sides.filter((side) => side.family === base.family && side !== base);

/** @type {(comparisons: Comparisons, base: Side, next: Side) => Comparison | undefined} */
export const findComparison = ({ sides, computed }, base, next) =>
  computed.find(({ sides: [first, second] }) => sides[first] === base && sides[second] === next);

/** @param {Comparisons} comparisons */
export function chosenSides(comparisons) {
  const { sides } = comparisons;
  const [defaultBase, defaultNext] = comparisons.first.map((position) => sides[position]);
  const asked = [setting("base"), setting("new")];
  const base = sides.find((side) => side.name === asked[0]) ?? defaultBase;
  const others = comparableWith(comparisons, base);
  const next =
    others.find((side) => side.name === asked[1]) ??
    (others.includes(defaultNext) ? defaultNext : others[0]);
  const comparison = findComparison(comparisons, base, next);
  const unknown = asked.filter((name, side) => name !== null && name !== [base, next][side].name);
  /** @type {(name: string) => Changes} */
  const setBase = (name) => ({
    base: name,
    new: name === next.name ? base.name : null,
    zoom: null,
  });
  const [allNames, otherNames] = [sides, others].map((group) => group.map((side) => side.name));
  return {
    base,
    next,
    comparison,
    /** @type {Measure | undefined} */
    measure: comparisons.measures[comparison?.measure ?? comparisons.measure ?? ""],
    warnings: unknown.map(
      (name) => `the link names \`${name}\`, which this page cannot compare, so it shows another`,
    ),
    choices: [
      choice("Base", "base", unique(allNames), base.name, setBase),
      choice("New", "new", otherNames, next.name, (name) => ({ base: base.name, new: name })),
    ],
  };
}
