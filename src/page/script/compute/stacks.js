// Weights of call paths. `parents` gives each path's caller, which comes before the path, or -1.

import { groupBy, sum } from "page/compute/lists.js";
import { addRun, zeroRow } from "page/compute/matrix.js";
import { areSparse, outcomeOf, pairRuns } from "page/compute/pairs.js";
import { runsForShares } from "page/compute/shares.js";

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
 * `change` of `compare`. The pairs of an instance are averaged first.
 * @param {Matrix} stacks
 * @param {Side[]} sides
 * @param {Run[]} runs Those that count in the comparison.
 * @param {(run: Run) => number} adjustmentOf The factor that brings a run to the common CPU model.
 */
export function pairedWeights(stacks, sides, runs, adjustmentOf) {
  const finished = runs.filter((run) => run.isFinished);
  const withStacks = runsForShares(stacks, finished);
  const unit = commonUnit(withStacks);
  /** @param {Run} run */
  const totalOf = (run) =>
    unit === "share" ? 1 : Number(unit === "time" ? run.cpuTime : run.weight) * adjustmentOf(run);
  /** @param {Run} run The CPU time that its profile missed belongs to no path. */
  const profiledPart = (run) =>
    unit === "time" && run.isTimed ? run.weight / Number(run.cpuTime) : 1;
  const complete = pairRuns(sides, withStacks)
    .map(({ instance, runsBySide }) => ({
      instance,
      outcomes: runsBySide.map((repeats) => outcomeOf(repeats, totalOf)),
    }))
    .filter(({ outcomes }) => outcomes.every((outcome) => outcome.geomean !== null));
  const byInstance = groupBy(complete, (pair) => pair.instance);
  const selfWeights = sides.map(() => zeroRow(stacks));
  let logRatio = 0;
  for (const { instance, outcomes } of complete) {
    const [before, after] = outcomes.map((outcome) => Number(outcome.geomean));
    const part = 1 / (Number(byInstance.get(instance)?.length) * byInstance.size);
    logRatio += part * Math.log(after / before);
    outcomes.forEach(({ measured, values, geomean }, side) => {
      const scale = (part * Number(geomean)) / sum(values) / logarithmicMean(before, after);
      measured.forEach((run, repeat) =>
        addRun(selfWeights[side], stacks, run, values[repeat] * profiledPart(run) * scale),
      );
    });
  }
  const counted = complete.flatMap(({ outcomes }) => outcomes.flatMap(({ measured }) => measured));
  return {
    selfWeights,
    changeScale: Math.abs(logRatio) < 1e-9 ? 1 : Math.expm1(logRatio) / logRatio,
    /** Whether the changes are those of `compare`. */
    isExact: !areSparse(counted),
    unit,
    counted,
    completePairs: complete.length,
    allPairs: pairRuns(sides, runs).length,
  };
}
