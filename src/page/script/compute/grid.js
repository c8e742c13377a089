// One number over two fields, as `table` computes it in `analysis/patterns/grid.rs`.

import { commonestFirst, groupBy, mean, sortedUnique, sum, unique } from "page/compute/lists.js";
import { applyRulings } from "page/compute/rulings.js";
import { codeOf, measureOf, partsOf, textOf } from "page/compute/runs.js";

/** @type {(field: Field, groups: Run[][]) => boolean} */
export const variesWithin = (field, groups) =>
  groups.some((runs) => runs.some((run) => codeOf(field, run) !== codeOf(field, runs[0])));

/** @param {Run[]} runs */
const byInstance = (runs) => [...groupBy(runs, (run) => run.instance).values()];

/**
 * Gives what a run shares with its counterparts in other cells: its instance and, in a grid of
 * factors, the factors that the axes do not decide.
 * @type {(axes: Field[], areFixed: boolean[], configs: Data["configs"], runs: Run[]) => (run: Run) => string}
 */
function unitsOf(axes, areFixed, configs, runs) {
  const names = axes.map((axis) => axis.name.toLowerCase());
  const selected = new Set(runs.map((run) => run.config));
  const selectedFactors = configs
    .filter(([config]) => selected.has(config))
    .map(([, factors]) => new Map(factors.map(([name, value]) => [name.toLowerCase(), value])));
  const byLabels = groupBy(selectedFactors, (factors) =>
    JSON.stringify(names.map((name) => factors.get(name))),
  );
  const isFree = (/** @type {string} */ name) =>
    [...byLabels.values()].some((alike) =>
      alike.some((factors) => factors.get(name) !== alike[0].get(name)),
    );
  const areFactors = axes.every(
    (axis, position) =>
      areFixed[position] ||
      (axis.kind !== "run" && selectedFactors.some((factors) => factors.has(names[position]))),
  );
  const free = unique(selectedFactors.flatMap((factors) => [...factors.keys()])).filter(isFree);
  const others = new Map(
    configs.map(([config, factors]) => [
      config,
      JSON.stringify(factors.filter(([name]) => areFactors && free.includes(name.toLowerCase()))),
    ]),
  );
  return (run) => others.get(run.config) + run.instance;
}

/**
 * The runs of the units that every cell of a line has or, if there are none, those of the most cells
 * that have the same units.
 * @type {(runs: Run[], unitOf: (run: Run) => string, labelOf: (run: Run) => string) => Run[]}
 */
function likeRuns(runs, unitOf, labelOf) {
  if (runs.every((run) => unitOf(run) === unitOf(runs[0]))) return runs;
  const byLabel = groupBy(runs, labelOf);
  const cells = commonestFirst(
    new Map(Array.from(byLabel, ([label, cell]) => [label, unique(cell.map(unitOf))])),
  );
  let shared = new Set(cells[0][1]);
  const blocks = cells.map(([, units], position) => {
    shared = new Set(units.filter((unit) => shared.has(unit)));
    return { units: shared, width: position + 1, size: shared.size * (position + 1) };
  });
  const { units, width } =
    shared.size > 0
      ? blocks[blocks.length - 1]
      : blocks.reduce((best, block) => (block.size > best.size ? block : best));
  const labels = new Set(cells.slice(0, width).map(([label]) => label));
  return runs.filter((run) => labels.has(labelOf(run)) && units.has(unitOf(run)));
}

/**
 * Gives the mean of some of `runs`. A timeout counts as its lower bound, and at least as the mean of
 * its repeats that finished.
 * @type {(clock: Clock, runs: Run[]) => (cell: Run[]) => number}
 */
function cellMeans(clock, runs) {
  const finished = runs.filter((run) => run.isFinished);
  const finishedRepeats = groupBy(finished, (run) => run.repeatsKey);
  const measured = (/** @type {Run} */ run) => Number(measureOf(clock, run));
  /** @param {Run} run */
  function valueOf(run) {
    if (run.isFinished) return measured(run);
    const usual = mean(finishedRepeats.get(run.repeatsKey)?.map(measured) ?? [0]);
    return Math.max(Number(clock.lower_bounds[run.index]), usual);
  }
  const pooling = clock.weights?.find((byRun) => runs.every((run) => byRun[run.index] !== null));
  return (cell) => {
    const instances = byInstance(cell);
    const [cellRuns, parts] = [instances.flat(), instances.flatMap(partsOf)];
    const weights = cellRuns.map((run, position) => parts[position] * (pooling?.[run.index] ?? 1));
    const [values, total] = [cellRuns.map(valueOf), sum(weights)];
    const weighted = values.map((value, position) => value * weights[position]);
    return total === 0 ? mean(values) : sum(weighted) / total;
  };
}

/**
 * @param {Field[]} axes The fields of the rows and of the columns.
 * @param {{clock: Clock, configs: Data["configs"], allRuns: Run[]}} campaign
 * @param {Run[]} selectedRuns
 * @param {number} maxLabels The most rows, and the most columns.
 */
export function gridOf(axes, { clock, configs, allRuns }, selectedRuns, maxLabels) {
  const placed = selectedRuns.filter((run) => axes.every((axis) => codeOf(axis, run) >= 0));
  const { unsettled, leftOut, ...ruled } = applyRulings(clock.rulings, clock, allRuns, placed);
  let { runs } = ruled;
  /** @type {(counts: (run: Run) => boolean, reasonOf: (run: Run) => string) => void} */
  function keep(counts, reasonOf) {
    for (const run of runs) if (!counts(run)) leftOut.push({ run, reason: reasonOf(run) });
    runs = runs.filter(counts);
  }
  /** @type {(row: number, column: number) => number} */
  const cellAt = (row, column) => row * axes[1].texts.length + column;
  const cellOf = (/** @type {Run} */ run) => cellAt(codeOf(axes[0], run), codeOf(axes[1], run));
  const status = (/** @type {Run} */ run) => `status ${run.status}`;
  keep((run) => run.isFinished || clock.lower_bounds[run.index] !== null, status);
  keep(
    (run) => !run.isFinished || measureOf(clock, run) !== null,
    () => `no ${clock.words}`,
  );
  // A cell of timeouts alone would show the time limit as if it were a time.
  const finishedCells = new Set(runs.filter((run) => run.isFinished).map(cellOf));
  keep((run) => finishedCells.has(cellOf(run)), status);

  const instances = byInstance(placed);
  const areFixed = axes.map((axis) => !variesWithin(axis, instances));
  const unitOf = unitsOf(axes, areFixed, configs, selectedRuns);
  if (areFixed.includes(false)) {
    // Where the columns are sets of instances, the cells of a column are made alike.
    const [line, along] = areFixed[1] ? axes.toReversed() : axes;
    const lines = [...groupBy(runs, (run) => codeOf(line, run)).values()];
    const labelOf = (/** @type {Run} */ run) => String(textOf(along, run));
    const alike = new Set(lines.flatMap((lineRuns) => likeRuns(lineRuns, unitOf, labelOf)));
    keep(
      (run) => alike.has(run),
      () => "no counterpart in another cell",
    );
  }

  const allCodes = axes.map((axis) => sortedUnique(placed.map((run) => codeOf(axis, run))));
  const [rows, columns] = allCodes.map((codes) => codes.slice(0, maxLabels));
  const [byCell, meanOf] = [groupBy(runs, cellOf), cellMeans(clock, runs)];
  const cells = rows.map((row) =>
    columns.map((column) => {
      const counted = byCell.get(cellAt(row, column)) ?? [];
      const timeouts = counted.filter((run) => !run.isFinished).length;
      return { counted, value: counted.length > 0 ? meanOf(counted) : null, timeouts };
    }),
  );
  const unitLists = () =>
    Array.from(byCell.values(), (cell) => unique(cell.map(unitOf)).sort().join());
  return {
    cells,
    labels: [rows, columns].map((codes, axis) => codes.map((code) => axes[axis].texts[code])),
    fullSize: allCodes.map((codes) => codes.length),
    runs,
    leftOut,
    unsettled,
    unplaced: selectedRuns.length - placed.length,
    hasUnlikeRows: !areFixed.includes(true) && unique(unitLists()).length > 1,
  };
}
