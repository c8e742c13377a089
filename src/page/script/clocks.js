// The time that `speedup`, `table` and `solved` would choose for some runs.

import { data, isFinished } from "page/data.js";

/**
 * The first that the most finished runs have, or why there is none.
 * @param {number[]} runs
 */
export function clockFor(runs) {
  const { clocks } = data;
  if (typeof clocks === "string") return clocks;
  const covers = (/** @type {Measure} */ { values }) =>
    runs.filter((run) => isFinished(run) && values[run] !== null).length;
  return clocks.reduce((best, own) => (covers(own) > covers(best) ? own : best));
}
