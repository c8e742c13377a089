// Speed-ups as `speedup` computes them: the mean of the finished repeats, against the smallest value.

import { geometricMean, groupBy, mean, sortedUnique } from "page/compute/lists.js";
import { outcomeOf, pairKey, pairName } from "page/compute/pairs.js";
import { measureOf } from "page/compute/runs.js";

/** @type {(series: Series, runs: Run[]) => SweepPoint[]} */
export function sweepPoints(series, runs) {
  const byIndex = new Map(runs.map((run) => [run.index, run]));
  return series.points.flatMap(([index, others, value]) => {
    const run = byIndex.get(index);
    return run ? [{ run, others, value }] : [];
  });
}

/** @type {(speedup: number, base: number, value: number) => number} */
export const efficiencyOf = (speedup, base, value) => (speedup * base) / value;

/**
 * @param {SweepPoint[]} sweep Of one instance and one setting of the other factors.
 * @param {Measure} clock
 */
function curveOf(sweep, clock) {
  const [instance, others] = [sweep[0].run.instance, sweep[0].others];
  const byValue = groupBy(sweep, (point) => point.value);
  const means = Array.from(byValue, ([value, repeats]) => {
    const runs = repeats.map((point) => point.run);
    const times = outcomeOf(runs, (run) => measureOf(clock, run)).values;
    return { value, n: times.length, time: times.length > 0 ? mean(times) : null };
  });
  const [base] = means.sort((a, b) => a.value - b.value);
  const points = means.map(({ value, n, time }) => {
    const speedup = base.time && time && (base.time / time) ** (clock.is_better_higher ? -1 : 1);
    const efficiency = speedup && efficiencyOf(speedup, base.value, value);
    return { instance, others, value, n, time, speedup, efficiency };
  });
  return { instance, name: pairName(instance, others), base: base.value, points };
}

/**
 * @param {SweepPoint[]} points
 * @param {Measure} clock
 */
export function curvesOf(points, clock) {
  const sweeps = groupBy(points, ({ run, others }) => pairKey(run.instance, others));
  return Array.from(sweeps.values(), (sweep) => curveOf(sweep, clock));
}

/** @param {Curve[]} curves */
export const sweptValues = (curves) =>
  sortedUnique(curves.flatMap(({ points }) => points.map((point) => point.value)));

/**
 * The geometric mean of the curves that have a speed-up at every value, if there are several.
 * @param {Curve[]} curves They must start at the same value.
 */
export function meanCurve(curves) {
  const values = sweptValues(curves);
  const complete = curves
    .map(({ points }) => points.flatMap((point) => point.speedup ?? []))
    .filter((speedups) => speedups.length === values.length);
  const means = values.map((_, step) => geometricMean(complete.map((speedups) => speedups[step])));
  return { values, speedups: complete.length > 1 ? means : [], curveCount: complete.length };
}
