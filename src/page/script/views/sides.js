// The two sides that the address compares, and the verdict on them.

import { setting } from "page/address.js";
import { answerFor, unanswered } from "page/answers.js";
import { command } from "page/commands.js";
import { count, rounded } from "page/compute/format.js";
import { unique } from "page/compute/lists.js";
import { meanRatio, pairOutcomes, runsOfSides } from "page/compute/pairs.js";
import { applyRulings } from "page/compute/rulings.js";
import { allRuns } from "page/data.js";
import { conclusion, lacking, notice } from "page/dom.js";
import { choice } from "page/links.js";

/** @typedef {ReturnType<typeof compared>} Compared */

export const ONE_CONFIG = {
  what: "a comparison needs two configs, and the page has one",
  fix: "load each build with its own `--config`, or run `hotspotdb record --param build=old,new`",
};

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
  const measure = pairing && comparisons.measures[pairing.measure];
  const runs = runsOfSides(sides, allRuns);
  const counted = measure && applyRulings(pairing.rulings, measure, runs, selected.runs);
  const pairs = counted ? pairOutcomes(sides, counted) : [];
  return {
    sides,
    /** Those of both sides, whether selected or not. */
    runs,
    comparison,
    answer: comparison && answerFor(comparison.functions, selected, runs),
    /** What follows `hotspotdb query` for this comparison. */
    words: ["compare", "--base", sides[0].name, "--new", sides[1].name, ...comparisons.arguments],
    /** The measure, and the selected runs of both sides that count in it. */
    measured: counted && { measure, pairing, counted },
    pairs,
    total: counted && counted.unsettled.length === 0 ? meanRatio(pairs, measure) : null,
  };
}

/**
 * @param {Comparisons} comparisons
 * @param {Selected} selected
 */
export function chosenSides(comparisons, selected) {
  const { sides } = comparisons;
  const [defaultBase, defaultNext] = comparisons.first.map((position) => sides[position]);
  const asked = [setting("base"), setting("new")];
  const base = sides.find((side) => side.name === asked[0]) ?? defaultBase;
  const others = sides.filter((side) => side.family === base.family && side !== base);
  const next =
    others.find((side) => side.name === asked[1]) ??
    (others.includes(defaultNext) ? defaultNext : others[0]);
  const unknown = asked.filter((name, side) => name !== null && name !== [base, next][side].name);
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
    warnings: unknown.map(
      (name) => `the link names \`${name}\`, which this page cannot compare, so it shows another`,
    ),
    choices: [
      choice("Base", "base", unique(allNames), base.name, setBase),
      choice("New", "new", otherNames, next.name, (name) => ({ base: base.name, new: name })),
    ],
  };
}

/**
 * What the script can compute exactly.
 * @type {(chosen: Compared) => Conclusion["figures"]}
 */
function untestedFigures({ sides, measured, pairs, total }) {
  if (!measured || measured.counted.unsettled.length > 0) return [];
  const noun = pairs.some((pair) => pair.name !== pair.instance) ? "pair" : "instance";
  const finished = sides.map(({ name }, side) => {
    const finishing = pairs.filter(({ outcomes }) => outcomes[side].finished > 0);
    return `\`${name}\` ${finishing.length}`;
  });
  const ratios = (total ? [total] : []).map(({ ratio, n }) => ({
    label: measured.measure.words,
    text: `${ratio < 0.1 ? rounded(ratio) : ratio.toFixed(2)}× on the ${count(n, noun)} that both finished, which may be noise`,
  }));
  const counts = `${finished.reverse().join(", ")}, of ${pairs.length}`;
  return [...ratios, { label: "finished", text: counts }];
}

/**
 * The verdict on the selected runs, or else the figures that need no test.
 * @type {(chosen: Compared, selected: Selected) => Child[]}
 */
export function verdict(chosen, selected) {
  const { comparison, answer, words } = chosen;
  if (answer?.error) return [lacking(answer.error)];
  if (answer) return [answer.lead && conclusion(answer.lead, { id: "verdict" })];
  const lead = { headline: "No test for these runs", figures: untestedFigures(chosen), next: null };
  const hint =
    "To stay small, the page has no test of this pair. With the database, this gives it: ";
  return [
    conclusion(lead, { id: "verdict" }),
    ...(comparison
      ? unanswered(comparison.functions, selected, "test")
      : [notice(hint, command(words, selected))]),
  ];
}
