// The two sides that the address compares, and their runs paired as `compare` pairs them.

import { setting } from "page/address.js";
import { configOf, data, instanceOf, isFinished } from "page/data.js";
import { choice } from "page/dom.js";
import { geometricMean, groupBy, unique } from "page/lists.js";

/** @typedef {NonNullable<Data["contest"]>} Contest */

export const ONE_CONFIG =
  "a comparison needs two configs, and the page has one\nfix: load each build with its own `--config`, or run `hotspotdb record --param build=old,new`";

/** @param {Contest} contest */
export function chosenSides({ sides, first, comparisons, measures, measure }) {
  const asked = [setting("base"), setting("new")];
  const base = sides.find((side) => side.name === asked[0]) ?? sides[first[0]];
  const rivals = sides.filter((side) => side.family === base.family && side !== base);
  const next =
    rivals.find((side) => side.name === asked[1]) ??
    rivals.find((side) => side === sides[first[1]]) ??
    rivals[0];
  const comparison = comparisons.find(
    (own) => sides[own.sides[0]] === base && sides[own.sides[1]] === next,
  );
  const unknown = asked.filter((name, side) => name !== null && name !== [base, next][side].name);
  const others = (/** @type {string} */ name) => ({
    base: name,
    new: name === next.name ? base.name : null,
    zoom: null,
  });
  return {
    base,
    next,
    comparison,
    /** @type {Measure | undefined} */
    measure: measures[comparison?.measure ?? measure ?? ""],
    faults: unknown.map(
      (name) => `the link names \`${name}\`, which this page cannot compare, so it shows another`,
    ),
    choices: [
      choice("Base", "base", unique(sides.map((side) => side.name)), base.name, others),
      choice(
        "New",
        "new",
        rivals.map((side) => side.name),
        next.name,
        (name) => ({ base: base.name, new: name }),
      ),
    ],
  };
}

/**
 * The runs of `sides` that have ended, by instance and other factors.
 * @param {Side[]} sides
 * @param {number[]} runs
 */
export function problemsOf(sides, runs) {
  const configs = new Map(
    sides.flatMap((side, position) =>
      side.configs.map(([config, others]) => [config, { position, others }]),
    ),
  );
  const vary =
    sides.some((side) => side.configs.length > 1) &&
    unique([...configs.values()].map((own) => own.others)).length > 1;
  const othersOf = (/** @type {number} */ run) =>
    (vary && configs.get(configOf(run))?.others) || null;
  const ended = runs.filter((run) => configs.has(configOf(run)) && !data.runs.is_pending[run]);
  return [...groupBy(ended, (run) => JSON.stringify([instanceOf(run), othersOf(run)]))].map(
    ([key, own]) => {
      const [instance, others] = [instanceOf(own[0]), othersOf(own[0])];
      const bySide = groupBy(own, (run) => configs.get(configOf(run))?.position);
      return {
        key,
        instance,
        name: others ? `${instance} (${others})` : instance,
        runs: sides.map((_, position) => bySide.get(position) ?? []),
      };
    },
  );
}

/**
 * One side's finished runs that have a value, their geometric mean, and its other runs.
 * @param {number[]} runs
 * @param {Pick<Measure, "values">} measure
 */
export function outcome(runs, { values }) {
  const measured = runs.filter((run) => isFinished(run) && Number(values[run]) > 0);
  const value =
    measured.length > 0 ? geometricMean(measured.map((run) => Number(values[run]))) : null;
  return { measured, value, unfinished: runs.filter((run) => !isFinished(run)) };
}
