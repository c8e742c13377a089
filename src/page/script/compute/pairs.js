// Runs paired as `compare` pairs them, and the instances finished as `solved` counts them.

import { geometricMean, groupBy, unique } from "page/compute/lists.js";
import { applyRulings } from "page/compute/rulings.js";
import { isMeasured, measureOf } from "page/compute/runs.js";

/** If over a tenth of the runs have fewer samples, `compare` pools the short pairs for its total. */
const ENOUGH_SAMPLES = 5;

/** @type {(instance: Cell, otherFactors: Cell) => string} */
export const pairKey = (instance, otherFactors) => JSON.stringify([instance, otherFactors]);

/** @type {(instance: string, otherFactors: string | null) => string} */
export const pairName = (instance, otherFactors) =>
  otherFactors ? `${instance} (${otherFactors})` : instance;

/**
 * Groups the runs that have ended by their instance and their other factors, and then by side.
 * @param {Side[]} sides
 * @param {Run[]} runs
 */
export function pairRuns(sides, runs) {
  const configs = new Map(
    sides.flatMap((side, position) =>
      side.configs.map(([config, others]) => [config, { position, others }]),
    ),
  );
  const othersVary =
    sides.some((side) => side.configs.length > 1) &&
    unique(Array.from(configs.values(), (config) => config.others)).length > 1;
  /** @param {Run} run */
  const othersOf = (run) => (othersVary && configs.get(run.config)?.others) || null;
  const ended = runs.filter((run) => configs.has(run.config) && !run.isPending);
  const byPair = groupBy(ended, (run) => pairKey(run.instance, othersOf(run)));
  return Array.from(byPair, ([key, paired]) => {
    const { instance } = paired[0];
    const bySide = groupBy(paired, (run) => configs.get(run.config)?.position);
    const runsBySide = sides.map((_, position) => bySide.get(position) ?? []);
    return { key, instance, name: pairName(instance, othersOf(paired[0])), runsBySide };
  });
}

/**
 * The repeats that finished with a positive value, those values, and the repeats that did not finish.
 * With an exact 0 among them, they have no geometric mean.
 * @param {Run[]} repeats
 * @param {(run: Run) => number | null} valueOf
 */
export function outcomeOf(repeats, valueOf) {
  const measured = repeats.filter((run) => run.isFinished && Number(valueOf(run)) > 0);
  const values = measured.map((run) => Number(valueOf(run)));
  const hasZero = repeats.some((run) => run.isFinished && valueOf(run) === 0);
  const geomean = values.length > 0 && !hasZero ? geometricMean(values) : null;
  const unfinished = repeats.filter((run) => !run.isFinished);
  return { measured, values, geomean, unfinished, finished: repeats.length - unfinished.length };
}

/** @type {(sides: Side[], runs: Run[]) => Run[]} */
export function runsOfSides(sides, runs) {
  const configs = new Set(sides.flatMap((side) => side.configs.map(([config]) => config)));
  return runs.filter((run) => configs.has(run.config));
}

/**
 * @param {Side[]} sides
 * @param {Counted} counted
 */
export const pairOutcomes = (sides, { runs, valueOf }) =>
  pairRuns(sides, runs).map(({ runsBySide, ...pair }) => ({
    ...pair,
    outcomes: runsBySide.map((repeats) => outcomeOf(repeats, valueOf)),
  }));

/** @param {Run[]} runs */
export const areSparse = (runs) =>
  10 * runs.filter((run) => run.samples + 1e-6 < ENOUGH_SAMPLES).length > runs.length;

/**
 * The ratio of `compare`, in which the pairs of an instance are averaged first. It is null where
 * `compare` has none, or computes it in another way.
 * @type {(pairs: Pair[], measure: Measure) => {ratio: number, n: number} | null}
 */
export function meanRatio(pairs, measure) {
  const complete = pairs.filter(({ outcomes }) =>
    outcomes.every(({ geomean }) => geomean !== null),
  );
  const runs = complete.flatMap(({ outcomes }) => outcomes.flatMap(({ measured }) => measured));
  const sampled = runs.filter((run) => run.samples > 0 || measureOf(measure, run) === 0);
  if (complete.length === 0 || (measure.is_of_profiles && areSparse(sampled))) return null;
  const ratioOf = (/** @type {Pair} */ { outcomes: [base, next] }) =>
    Number(next.geomean) / Number(base.geomean);
  const instances = [...groupBy(complete, (pair) => pair.instance).values()];
  const ratio = geometricMean(instances.map((members) => geometricMean(members.map(ratioOf))));
  return { ratio, n: complete.length };
}

/**
 * How many instances each side finishes within each time. Each of n repeats counts as 1 / n, and a run
 * over the time limit does not count as finished.
 *
 * Curves are comparable only on the same instances. They use those that the first two sides ran, and
 * any further side that lacks one of these instances gets no curve.
 * @param {Side[]} sides
 * @param {Clock} clock
 * @param {Run[]} allRuns
 * @param {Run[]} selectedRuns
 */
export function solvedCurves(sides, clock, allRuns, selectedRuns) {
  const counted = applyRulings(clock.solving.rulings, clock, allRuns, selectedRuns);
  const { runs, valueOf } = counted;
  const limits = unique(runs.flatMap((run) => clock.solving.limits[run.index] ?? []));
  const limit = limits.length === 1 && limits[0] > 0 ? limits[0] : Infinity;
  /** @param {Run} run */
  const isSolved = (run) => run.isFinished && Number(measureOf(clock, run)) <= limit;
  /** @param {Run[]} repeats */
  const isScored = (repeats) =>
    repeats.length > 0 && repeats.every((run) => !run.isFinished || isMeasured(clock, run));
  const pairs = pairRuns(sides, runs).filter((pair) => pair.runsBySide.slice(0, 2).every(isScored));
  const curves = sides.flatMap((side, position) => {
    if (!pairs.every((pair) => isScored(pair.runsBySide[position]))) return [];
    const finishes = pairs.flatMap(({ name, runsBySide }) => {
      const part = 1 / runsBySide[position].length;
      const finished = runsBySide[position].filter(isSolved);
      return finished.map((run) => ({ name, time: Number(valueOf(run)), part }));
    });
    finishes.sort((a, b) => a.time - b.time);
    let solved = 0;
    const steps = finishes.map((finish) => ({ ...finish, solved: (solved += finish.part) }));
    return [{ name: side.name, steps }];
  });
  const hasUnlikeLimits = limits.length > 1 && runs.some((run) => !run.isFinished);
  return { instanceCount: pairs.length, curves, counted, limit, hasUnlikeLimits };
}
