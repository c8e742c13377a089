// Means over the selected runs, by the rule of `top`: an instance is the mean of its runs, every
// instance weighs the same, and what is absent counts as 0.

import { data, instanceOf } from "page/data.js";
import { groupBy, quantile, unique } from "page/lists.js";
import { shares } from "page/matrix.js";

/** @import { Matrix } from "page/matrix.js" */
/** @typedef {{name: string, runs: number[]}} Instance */

/** From this share, a function is hot on an instance. */
const HOT = 0.05;

/** @type {(matrix: Matrix, runs: number[]) => Instance[]} */
export function instancesIn(matrix, runs) {
  const having = runs.filter((run) => matrix.has(run));
  return [...groupBy(having, instanceOf)].map(([name, own]) => ({ name, runs: own }));
}

/** @type {(matrix: Matrix, runs: number[], column: number) => number} */
export function shareOf(matrix, runs, column) {
  let total = 0;
  for (const run of runs) total += matrix.get(run, column);
  return total / runs.length;
}

/**
 * Whether a truncated report lacks the function, which may then have had any share below the last row's.
 * @type {(runs: number[], position: number) => boolean}
 */
export const isCut = (runs, position) =>
  runs.some((run) => data.runs.is_truncated[run] && shares.get(run, position) === 0);

export const CUT = "at least: cut from a truncated report";

/** @type {(matrix: Matrix, instances: Instance[]) => Float64Array} */
export function meanShares(matrix, instances) {
  const means = new Float64Array(matrix.head.columns);
  for (const { runs } of instances) {
    for (const run of runs) matrix.addTo(run, 1 / (runs.length * instances.length), means);
  }
  return means;
}

/**
 * Every column's mean and largest share, and on how many instances it is hot and is seen.
 * @param {Matrix} matrix
 * @param {Instance[]} instances
 */
export function summarise(matrix, instances) {
  const { columns, starts } = matrix;
  const [own, most, hotIn, seenIn] = Array.from(
    { length: 4 },
    () => new Float64Array(matrix.head.columns),
  );
  const threshold = HOT * (1 - matrix.precision);
  for (const { runs } of instances) {
    for (const run of runs) matrix.addTo(run, 1 / runs.length, own);
    for (const run of runs) {
      for (let cell = starts[run]; cell < starts[run + 1]; cell++) {
        const column = columns[cell];
        const share = own[column];
        if (share === 0) continue;
        own[column] = 0;
        seenIn[column]++;
        if (share >= threshold) hotIn[column]++;
        if (share > most[column]) most[column] = share;
      }
    }
  }
  const means = meanShares(matrix, instances);
  const hottestFirst = [...means.keys()].filter((column) => seenIn[column] > 0);
  hottestFirst.sort((a, b) => (means[b] || 0) - (means[a] || 0) || a - b);
  return { means, most, hotIn, seenIn, hottestFirst };
}

/**
 * The columns of `top`.
 * @param {number[]} selected
 */
export function rank(selected) {
  const instances = instancesIn(shares, selected);
  const runs = instances.flatMap((instance) => instance.runs);
  const summary = summarise(shares, instances);
  const { weight, weight_metric: metrics, is_timed: isTimed } = data.runs;
  const [weights, times] = [0, 1].map(() => new Float64Array(shares.head.columns));
  let total = 0;
  for (const run of runs) {
    shares.addTo(run, weight[run], isTimed[run] ? times : weights);
    total += weight[run];
  }
  const hasOneUnit = unique(runs.map((run) => metrics[run])).length === 1;
  const hasTime = runs.some((run) => isTimed[run]);
  /** @param {number} column */
  const sorted = (column) =>
    Float64Array.from(instances, (own) => shareOf(shares, own.runs, column)).sort();
  /** @type {number[]} */
  const medians = [];
  return {
    ...summary,
    instances,
    runs,
    sorted,
    median: (/** @type {number} */ column) =>
      (medians[column] ??=
        2 * summary.seenIn[column] < instances.length ? 0 : quantile(sorted(column), 0.5)),
    totalShare: (/** @type {number} */ column) =>
      hasOneUnit ? (weights[column] + times[column]) / total : null,
    cpuTime: (/** @type {number} */ column) => (hasTime ? times[column] : null),
  };
}

/** @typedef {ReturnType<typeof rank>} Ranking */
