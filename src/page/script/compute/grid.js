// One number over two fields, as `table` computes it: a cell is the mean of its finished runs.

import { groupBy, mean, sortedUnique, sum, unique } from "page/compute/lists.js";
import { codeOf, isMeasured, measureOf } from "page/compute/runs.js";

/** @type {(fields: Field[], run: Run) => string} */
const keyOf = (fields, run) => fields.map((field) => codeOf(field, run)).join();

/** @type {(axes: Field[], runs: Run[]) => Run[]} */
export const runsOnAxes = (axes, runs) =>
  runs.filter((run) => axes.every((axis) => codeOf(axis, run) >= 0));

/** @type {(measure: Measure, runs: Run[]) => number} */
function weightedMean(measure, runs) {
  const values = runs.map((run) => Number(measureOf(measure, run)));
  const weights = runs.map((run) => measure.weights?.[run.index] ?? 1);
  const total = sum(weights);
  return total > 0 ? sum(values.map((value, run) => value * weights[run])) / total : mean(values);
}

/**
 * @param {Field[]} axes The fields of the rows and of the columns.
 * @param {Run[]} runs Each must have a value on both axes.
 * @param {Measure} measure
 * @param {number} maxLabels The most rows, and the most columns.
 */
export function gridOf(axes, runs, measure, maxLabels) {
  const allCodes = axes.map((axis) => sortedUnique(runs.map((run) => codeOf(axis, run))));
  const [rows, columns] = allCodes.map((codes) => codes.slice(0, maxLabels));
  const byCell = groupBy(runs, (run) => keyOf(axes, run));
  const cells = rows.map((row) =>
    columns.map((column) => {
      const cellRuns = byCell.get(`${row},${column}`) ?? [];
      const counted = cellRuns.filter((run) => isMeasured(measure, run));
      const value = counted.length > 0 ? weightedMean(measure, counted) : null;
      return { counted, value, unfinished: cellRuns.filter((run) => !run.isFinished).length };
    }),
  );
  const labels = [rows, columns].map((codes, axis) => codes.map((code) => axes[axis].texts[code]));
  return { cells, labels, fullSize: allCodes.map((codes) => codes.length) };
}

/** @type {(field: Field, groups: Run[][]) => boolean} */
export const variesWithin = (field, groups) =>
  groups.some((runs) => runs.some((run) => codeOf(field, run) !== codeOf(field, runs[0])));

/**
 * Along an axis that varies within instances, cells can be compared only if they mix the same
 * instances and other factors in the same proportions.
 * @param {Run[][]} cells The runs that count in each cell.
 * @param {Field[]} axes
 * @param {Field[]} factors
 */
export function areComparable(cells, axes, factors) {
  const instances = [...groupBy(cells.flat(), (run) => run.instance).values()];
  const fixedAxes = axes.filter((axis) => !variesWithin(axis, instances));
  const varyByFactors = axes.every((axis) => axis.is_factor || fixedAxes.includes(axis));
  const otherFactors = varyByFactors ? factors.filter((field) => !axes.includes(field)) : [];
  /** @param {Run[]} runs */
  const proportions = (runs) => {
    const groups = groupBy(runs, (run) => JSON.stringify([run.instance, keyOf(otherFactors, run)]));
    const parts = Array.from(groups, ([key, group]) => `${key}:${group.length / runs.length}`);
    return parts.sort().join(" ");
  };
  const compared = groupBy(cells, (runs) => keyOf(fixedAxes, runs[0]));
  return [...compared.values()].every((group) => unique(group.map(proportions)).length === 1);
}
