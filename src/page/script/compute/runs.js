// The runs of a page, with their fields and their measured values.

import { groupBy, sum } from "page/compute/lists.js";

/** @param {Data} data */
export const runsOf = ({ runs, fields: [instance, config, , status] }) =>
  instance.codes.map((_, index) => ({
    /** The run's position in every list "by run". */
    index,
    instance: instance.texts[instance.codes[index]],
    config: config.texts[config.codes[index]],
    /** It is the same for the repeats of one instance and config. */
    repeatsKey: instance.codes[index] * config.texts.length + config.codes[index],
    status: status.texts[status.codes[index]],
    isFinished: runs.outcome[index] === "finished",
    isPending: runs.outcome[index] === "pending",
    hasPartialShares: runs.has_partial_shares[index],
    isDropped: runs.is_dropped[index],
    isStale: runs.is_stale[index],
    lacksRanks: runs.lacks_ranks[index],
    hasCrashed: runs.has_crashed[index],
    hidesInlinedCode: runs.hides_inlined_code[index],
    shareTier: runs.share_tier[index],
    weight: runs.weight[index],
    weightMetric: runs.weight_metric[index],
    answer: runs.answer[index],
    elapsedTime: runs.elapsed_time[index],
    elapsedLessWaiting: runs.elapsed_less_waiting[index],
    cpuTime: runs.cpu_time[index],
    wallTime: runs.wall_time[index],
    samples: runs.samples[index],
    isTimed: runs.is_timed[index],
    isLikeTime: runs.is_like_time[index],
    isWallTime: runs.is_wall_time[index],
    isTruncated: runs.is_truncated[index],
  }));

/** @type {(field: Field, run: Run) => number} */
export const codeOf = (field, run) => field.codes[run.index];

/** @type {(field: Field, run: Run) => string | null} */
export const textOf = (field, run) => field.texts[codeOf(field, run)] ?? null;

/** @type {(measure: Measure, run: Run) => number | null} */
export const measureOf = (measure, run) => measure.values[run.index];

/** @type {(measure: Measure, run: Run) => boolean} */
export const isMeasured = (measure, run) => run.isFinished && measureOf(measure, run) !== null;

/** @type {WeakMap<Run[], number[]>} */
const knownParts = new WeakMap();

/**
 * Each run's part in the mean of one instance. Repeats are averaged first, and then configs.
 * @param {Run[]} runs
 */
export function partsOf(runs) {
  if (runs.length === 1) return [1];
  let parts = knownParts.get(runs);
  if (!parts) {
    const byConfig = groupBy(runs, (run) => run.config);
    parts = runs.map((run) => 1 / (Number(byConfig.get(run.config)?.length) * byConfig.size));
    knownParts.set(runs, parts);
  }
  return parts;
}

/** @type {(runs: Run[], valueOf: (run: Run) => number) => number} */
const instanceMean = (runs, valueOf) =>
  partsOf(runs).reduce((total, part, position) => total + part * valueOf(runs[position]), 0);

/**
 * @param {Run[]} runs Of one instance. Only those that finished count.
 * @param {"elapsedTime" | "cpuTime" | "wallTime"} clock
 */
export function meanTime(runs, clock) {
  const timed = runs.filter((run) => run.isFinished && run[clock] !== null);
  return timed.length > 0 ? instanceMean(timed, (run) => Number(run[clock])) : null;
}

/**
 * The samples of one run whose shares would be as noisy as the mean of these: 1 / Σ(part² / samples).
 * @param {Run[]} runs
 */
export function effectiveSamples(runs) {
  const parts = partsOf(runs);
  const variances = runs.map((run, position) => parts[position] ** 2 / Math.max(1, run.samples));
  return Math.round(1 / sum(variances));
}
