// Where an axis puts its values, and which of them get a tick.

import { extent } from "page/compute/lists.js";

const FEWEST_TICKS = 4;
/** The part of an axis that stays free at each end. */
const MARGIN = 0.04;

/** @param {number} tick */
function tickText(tick) {
  const size = Math.abs(tick);
  const isExtreme = size >= 1e6 || (size > 0 && size < 1e-3);
  return isExtreme ? tick.toExponential().replace("+", "") : String(tick);
}

/** @type {(limits: number[], most: number, leastStep: number) => number[]} */
function linearTicks([low, high], most, leastStep) {
  const rough = Math.max(leastStep, (high - low) / most);
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}

/**
 * Round numbers, such as 20 and 50, even within one decade.
 * @type {(limits: number[], most: number) => number[]}
 */
function logarithmicTicks([low, high], most) {
  const [first, last] = [low, high].map((end) => Math.floor(Math.log10(end)));
  const decades = Array.from({ length: last - first + 1 }, (_, index) => first + index);
  const candidates = [[1], [1, 2, 5], [1, 1.5, 2, 3, 4, 5, 7]].map((steps) =>
    decades
      .flatMap((decade) => steps.map((step) => Number(`${step}e${decade}`)))
      .filter((tick) => tick >= low && tick <= high),
  );
  const enough = candidates.find((ticks) => ticks.length >= FEWEST_TICKS);
  return enough ?? linearTicks([low, high], most, 0);
}

/** @type {(axis: Axis, values: number[]) => number[]} */
function limitsOf({ names, isLogarithmic, includes = [] }, values) {
  if (names) return [-0.5, names.length - 0.5];
  const [least, most] = extent([...values, ...includes]);
  if (isLogarithmic) {
    const margin = most > least * (1 + 1e-6) ? (most / least) ** MARGIN : 1.2;
    return [least / margin, most * margin];
  }
  const spread = most - least;
  const margin = spread > 1e-9 * Math.abs(most) ? spread * MARGIN : Math.abs(most) / 10 || 1;
  return [least === 0 ? -Math.min(margin, spread * MARGIN) : least - margin, most + margin];
}

/**
 * @param {Axis} axis
 * @param {number[]} values Those that it must show.
 * @param {number} most About how many ticks of numbers there is room for.
 */
export function scaleOf(axis, values, most) {
  const { names, isLogarithmic, isWhole, isShare } = axis;
  const limits = limitsOf(axis, values);
  const transformed = isLogarithmic ? Math.log : Number;
  const [start, end] = limits.map((limit) => transformed(limit));
  const rounded = () =>
    isLogarithmic ? logarithmicTicks(limits, most) : linearTicks(limits, most, isWhole ? 1 : 0);
  const textOf = (/** @type {number} */ tick) =>
    isShare ? `${Number((100 * tick).toPrecision(12))}%` : tickText(tick);
  return {
    /** @param {number} value The result is 0 at the start of the axis, and 1 at its end. */
    fractionOf: (value) => (transformed(value) - start) / (end - start),
    ticks:
      names?.map((text, value) => ({ value, text })) ??
      (axis.ticks ?? rounded()).map((value) => ({ value, text: textOf(value) })),
  };
}
