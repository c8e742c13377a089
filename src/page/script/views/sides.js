// The two sides that the address compares.

import { setting } from "page/address.js";
import { answerFor } from "page/answers.js";
import { groupBy, unique } from "page/compute/lists.js";
import { meanRatio, pairOutcomes, runsOfSides } from "page/compute/pairs.js";
import { applyRulings } from "page/compute/rulings.js";
import { allRuns } from "page/data.js";
import { choice } from "page/links.js";

/** @typedef {ReturnType<typeof compared>} Compared */

export const ONE_CONFIG = {
  what: "a comparison needs two configs, and the page has one",
  fix: "load each build with its own `--config`, or run `hotspotdb record --param build=old,new`",
};
export const ONE_SELECTED = "a comparison needs two configs; widen or clear the selection";

/**
 * What the page knows of two sides under the selection.
 * @param {Comparisons} comparisons
 * @param {Side[]} sides The base and the new side.
 * @param {Selected} selected
 */
export function compared(comparisons, sides, selected) {
  const comparison = comparisons.computed.find((candidate) =>
    candidate.sides.every((side, position) => comparisons.sides[side] === sides[position]),
  );
  const pairing = comparison ? comparison.pairing : comparisons.pairing;
  const runs = runsOfSides(sides, allRuns);
  const clocks = (pairing?.clocks ?? []).map(([name, rulings]) => {
    const measure = comparisons.measures[name];
    const counted = applyRulings(rulings, measure, runs, selected.runs);
    const pairs = pairOutcomes(sides, counted);
    const total = counted.unsettled.length === 0 ? meanRatio(pairs, measure) : null;
    return { measure, rulings, counted, pairs, total };
  });
  return {
    sides,
    /** Those of both sides, whether selected or not. */
    runs,
    comparison,
    answer: comparison && answerFor(comparison.functions, selected, runs),
    /** What follows `hotspotdb query` for this comparison. */
    words: ["compare", "--base", sides[0].name, "--new", sides[1].name, ...comparisons.arguments],
    /** Those that a verdict heeds, each with the selected runs that count in it. */
    clocks,
    changedAnswers: pairing?.changed_answers ?? [],
  };
}

/**
 * The sides that have a selected run, and another such side to be compared with.
 * @type {(sides: Side[], selected: Selected) => Side[]}
 */
function selectedSides(sides, { runs }) {
  const configs = new Set(runs.flatMap((run) => (run.isPending ? [] : run.config)));
  const present = sides.filter((side) => side.configs.some(([config]) => configs.has(config)));
  const families = groupBy(present, (side) => side.family);
  return present.filter((side) => Number(families.get(side.family)?.length) > 1);
}

/**
 * Null unless the selection has two sides.
 * @param {Comparisons} comparisons
 * @param {Selected} selected
 */
export function chosenSides(comparisons, selected) {
  const sides = selectedSides(comparisons.sides, selected);
  if (sides.length === 0) return null;
  const offered = new Set(sides);
  // The pairs that have tests are in order of interest.
  const tested = comparisons.computed
    .map((comparison) => comparison.sides.map((position) => comparisons.sides[position]))
    .filter((pair) => pair.every((side) => offered.has(side)));
  const asked = [setting("base"), setting("new")];
  const base = sides.find((side) => side.name === asked[0]) ?? tested[0]?.[0] ?? sides[0];
  const others = sides.filter((side) => side.family === base.family && side !== base);
  const next =
    others.find((side) => side.name === asked[1]) ??
    others.find((side) => side === tested[0]?.[1]) ??
    others[0];
  const replaced = asked.filter((name, side) => name !== null && name !== [base, next][side].name);
  const isKnown = (/** @type {string | null} */ name) =>
    comparisons.sides.some((side) => side.name === name && !offered.has(side));
  /** @type {(name: string) => Changes} */
  const setBase = (name) => ({
    base: name,
    new: name === next.name ? base.name : null,
    zoom: null,
  });
  const [allNames, otherNames] = [sides, others].map((group) => group.map((side) => side.name));
  return {
    ...compared(comparisons, [base, next], selected),
    /** The sides that can be compared with the base. */
    others,
    warnings: replaced.map((name) =>
      isKnown(name)
        ? `the selection leaves nothing to compare as \`${name}\`, so this shows another side`
        : `the link names \`${name}\`, which this page cannot compare, so it shows another`,
    ),
    choices: [
      choice("Base", "base", unique(allNames), base.name, setBase),
      choice("New", "new", otherNames, next.name, (name) => ({ base: base.name, new: name })),
    ],
  };
}
