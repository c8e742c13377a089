// Speed-ups as `speedup` computes them: the mean of the repeats' times, against the smallest value.

import { geometricMean, groupBy, largestFirst, mean, sortedUnique } from "page/compute/lists.js";
import { pairKey, pairName } from "page/compute/pairs.js";
import { applyRulings } from "page/compute/rulings.js";
import { measureOf } from "page/compute/runs.js";

/** @type {(speedup: number, base: number, value: number) => number} */
export const efficiencyOf = (speedup, base, value) => (speedup * base) / value;

/**
 * @param {SweepPoint[]} series Of one instance and one setting of the other factors.
 * @param {Sweep} sweep
 */
function curveOf(series, { measure, has_ideal }) {
  const [instance, others] = [series[0].run.instance, series[0].others];
  const byValue = groupBy(series, (point) => point.value);
  const means = Array.from(byValue, ([value, repeats]) => {
    const times = repeats.flatMap(({ run }) => measureOf(measure, run) ?? []);
    return { value, n: times.length, time: times.length > 0 ? mean(times) : null };
  });
  const [base] = means.sort((a, b) => a.value - b.value);
  const points = means.map(({ value, n, time }) => {
    const speedup =
      base.time && time ? (base.time / time) ** (measure.is_better_higher ? -1 : 1) : null;
    const efficiency = speedup && has_ideal ? efficiencyOf(speedup, base.value, value) : null;
    return { instance, others, value, base: base.value, n, time, speedup, efficiency };
  });
  return { instance, name: pairName(instance, others), base: base.value, points };
}

/**
 * @param {Sweep} sweep
 * @param {Run[]} allRuns
 * @param {Run[]} selectedRuns
 */
export function curvesOf(sweep, allRuns, selectedRuns) {
  const selected = new Set(selectedRuns);
  const points = sweep.points.map(([index, others, value, hasOtherAnswer]) => ({
    run: allRuns[index],
    others,
    value,
    hasOtherAnswer,
  }));
  const whole = [...groupBy(points, ({ run, others }) => pairKey(run.instance, others)).values()];
  const partial = whole.filter((series) => series.some(({ run }) => !selected.has(run)));
  const inPartialSeries = new Set(partial.flat().map(({ run }) => run));
  const counted = applyRulings(
    sweep.rulings,
    sweep.measure,
    allRuns,
    selectedRuns,
    inPartialSeries,
  );
  /** @param {Set<Run>} runs */
  const seriesOf = (runs) =>
    whole
      .map((series) => series.filter(({ run }) => runs.has(run)))
      .filter((series) => series.length > 0);
  return {
    counted,
    /** The selected runs of each series, whether they count or not. */
    allSeries: seriesOf(selected),
    curves: seriesOf(new Set(counted.runs)).map((series) => curveOf(series, sweep)),
  };
}

/** @param {Curve} curve */
export const hasSpeedup = ({ points }) => points.slice(1).some((point) => point.speedup !== null);

/**
 * The mean of the headline of `speedup`: from the base that most curves have, to the largest value
 * that most of them reach.
 * @param {Curve[]} curves
 */
export function widestMean(curves) {
  const byBase = curves.filter(hasSpeedup).sort((a, b) => a.base - b.base);
  if (byBase.length === 0) return null;
  const [[base, fromBase]] = largestFirst(groupBy(byBase, (curve) => curve.base));
  const gains = fromBase.flatMap(({ points }) => points.slice(1).filter(({ speedup }) => speedup));
  gains.sort((a, b) => b.value - a.value);
  const [[value, points]] = largestFirst(groupBy(gains, (point) => point.value));
  const speedups = points.map(({ speedup }) => Number(speedup));
  return { base, value, speedups, mean: geometricMean(speedups) };
}

/** @param {Curve[]} curves */
export const sweptValues = (curves) =>
  sortedUnique(curves.flatMap(({ points }) => points.map((point) => point.value)));

/**
 * The geometric mean of the curves that have a speed-up at every value.
 * @param {Curve[]} curves They must start at the same value.
 */
export function meanCurve(curves) {
  const values = sweptValues(curves);
  const complete = curves
    .map(({ points }) => points.flatMap((point) => point.speedup ?? []))
    .filter((speedups) => speedups.length === values.length);
  const means = values.map((_, step) => geometricMean(complete.map((speedups) => speedups[step])));
  return { values, speedups: complete.length > 0 ? means : [], curveCount: complete.length };
}
