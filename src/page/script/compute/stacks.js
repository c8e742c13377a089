// Weights of call paths. `parents` gives each path's caller, which comes before the path, or -1.

import { mean, sum } from "page/compute/lists.js";
import { addRun, hasRun, zeroRow } from "page/compute/matrix.js";
import { outcomeOf, pairRuns } from "page/compute/pairs.js";

/** @type {(parents: number[], selfWeights: Float64Array) => Float64Array} */
export function inclusiveWeights(parents, selfWeights) {
  const sums = selfWeights.slice();
  for (let path = sums.length - 1; path >= 0; path--)
    if (parents[path] >= 0) sums[parents[path]] += sums[path];
  return sums;
}

/**
 * The weight of the stacks that have a matching frame. A stack counts once, however many it has.
 * @type {(parents: number[], selfWeights: Float64Array, matches: (path: number) => boolean) => number}
 */
export function matchedWeight(parents, selfWeights, matches) {
  const isMatched = new Uint8Array(selfWeights.length);
  let total = 0;
  for (let path = 0; path < selfWeights.length; path++) {
    isMatched[path] = Number(isMatched[parents[path]] === 1 || matches(path));
    total += isMatched[path] * selfWeights[path];
  }
  return total;
}

/**
 * What turns the runs' shares into amounts: their CPU time, or else the one metric that all have.
 * @type {(runs: Run[]) => "time" | "metric" | "share"}
 */
function commonUnit(runs) {
  if (runs.every((run) => run.cpuTime !== null && run.isLikeTime)) return "time";
  return runs.every((run) => run.weightMetric === runs[0].weightMetric) ? "metric" : "share";
}

/** @type {(a: number, b: number) => number} */
const logarithmicMean = (a, b) => (Math.abs(b / a - 1) < 1e-9 ? a : (b - a) / Math.log(b / a));

/**
 * Each side's self weight of each path, over the pairs that both sides finished with stacks.
 *
 * A pair's amounts are divided by the logarithmic mean of its two totals, so the paths' differences
 * add up to ln(ratio). Multiplied by `changeScale` = (ratio - 1) / ln(ratio), a difference is the
 * `change` of `compare`.
 * @param {Matrix} stacks
 * @param {Side[]} sides
 * @param {Run[]} runs
 */
export function pairedWeights(stacks, sides, runs) {
  const pairs = pairRuns(sides, runs).map((pair) =>
    pair.runsBySide.map((repeats) => repeats.filter((run) => hasRun(stacks, run))),
  );
  const unit = commonUnit(pairs.flat(2).filter((run) => run.isFinished));
  /** @param {Run} run */
  const totalOf = (run) => ({ time: run.cpuTime, metric: run.weight, share: 1 })[unit];
  const complete = pairs
    .map((runsBySide) => runsBySide.map((repeats) => outcomeOf(repeats, totalOf)))
    .filter((outcomes) => outcomes.every((outcome) => outcome.geomean !== null));
  const selfWeights = sides.map(() => zeroRow(stacks));
  const logRatios = [];
  for (const outcomes of complete) {
    const [before, after] = outcomes.map((outcome) => Number(outcome.geomean));
    logRatios.push(Math.log(after / before));
    outcomes.forEach(({ measured, values, geomean }, side) => {
      const scale =
        Number(geomean) / sum(values) / logarithmicMean(before, after) / complete.length;
      measured.forEach((run, repeat) =>
        addRun(selfWeights[side], stacks, run, values[repeat] * scale),
      );
    });
  }
  const logRatio = mean(logRatios);
  return {
    selfWeights,
    changeScale: Math.abs(logRatio) < 1e-9 ? 1 : Math.expm1(logRatio) / logRatio,
    unit,
    counted: complete.flat().flatMap((outcome) => outcome.measured),
    completePairs: complete.length,
    allPairs: pairs.length,
  };
}
