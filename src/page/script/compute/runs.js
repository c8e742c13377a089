// The runs of a page, with their fields and their measured values.

import { mean, sum } from "page/compute/lists.js";

/** @param {Data} data */
export const runsOf = ({ runs, fields: [instance, config, , status] }) =>
  instance.codes.map((_, index) => ({
    /** The run's position in every list "by run". */
    index,
    instance: instance.texts[instance.codes[index]],
    config: config.texts[config.codes[index]],
    status: status.texts[status.codes[index]],
    isFinished: status.texts[status.codes[index]] === "ok",
    isPending: runs.is_pending[index],
    weight: runs.weight[index],
    weightMetric: runs.weight_metric[index],
    cpuTime: runs.cpu_time[index],
    samples: runs.samples[index],
    isTimed: runs.is_timed[index],
    isLikeTime: runs.is_like_time[index],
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

/**
 * The time that `speedup`, `table` and `solved` use: the first clock that the most finished runs have.
 * @type {(clocks: Measure[], runs: Run[]) => Measure}
 */
export function chooseClock(clocks, runs) {
  const coverage = clocks.map((clock) => runs.filter((run) => isMeasured(clock, run)).length);
  return clocks[coverage.indexOf(Math.max(...coverage))];
}

/** @param {Run[]} runs Only those that finished count. */
export function meanCpuTime(runs) {
  const times = runs.flatMap((run) => (run.isFinished ? (run.cpuTime ?? []) : []));
  return times.length > 0 ? mean(times) : null;
}

/**
 * The samples of one run whose shares would be as noisy as the mean of n runs: n² / Σ(1 / samples).
 * @param {Run[]} runs
 */
export const effectiveSamples = (runs) =>
  Math.round(runs.length ** 2 / sum(runs.map((run) => 1 / Math.max(1, run.samples))));
