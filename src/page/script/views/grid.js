// One number over two fields, drawn as a heat map.

import { setting } from "page/address.js";
import { leftOutNotes, unsettledText, waitingNote } from "page/caveats.js";
import { SHADES } from "page/colours.js";
import { commandHint, sameAs } from "page/commands.js";
import { disagreements } from "page/compute/disagreements.js";
import { axisTitle, count, list, rounded, unquotedName } from "page/compute/format.js";
import { gridOf, variesWithin } from "page/compute/grid.js";
import { extent, unique } from "page/compute/lists.js";
import { textOf } from "page/compute/runs.js";
import { allRuns, configField, data, instanceField } from "page/data.js";
import { conclusion, controls, lacking, notes, section } from "page/dom.js";
import { fieldChoice } from "page/links.js";
import { cellPlot } from "page/plots/cells.js";
import { timing } from "page/selected.js";
import { disagreementLead } from "page/views/run_faults.js";

const NO_SWEEP = {
  what: "a grid needs several configs, and something else that varies",
  fix: "run `hotspotdb record` with `--param`",
};
const MAX_LABELS = 60;

const factors = data.fields.filter((field) => field.is_factor && field.texts.length > 1);
const varying = data.fields.filter((field) => field.texts.length > 1);
const offered = unique([...factors, instanceField, ...varying]);

/** @type {(values: number[], clock: Clock) => Parameters<typeof cellPlot>[0]["scale"]} */
function colourScaleOf(values, clock) {
  const [least, most] = extent(values);
  // On a linear scale, times that differ by orders of magnitude would give most cells one colour.
  const isLogarithmic = least > 0 && most > 10 * least;
  const steps = rounded(least) === rounded(most) ? 1 : SHADES.length;
  const boundaries = Array.from({ length: steps + 1 }, (_, step) =>
    isLogarithmic
      ? least * (most / least) ** (step / steps)
      : least + (most - least) * (step / steps),
  );
  const title = axisTitle(clock) + (isLogarithmic ? ", on a logarithmic scale" : "");
  return { title, boundaries, format: rounded };
}

/** @type {(grid: Grid, axes: Field[], clock: Clock, values: number[], doubtful: Set<Run>) => HTMLElement} */
function gridPlot({ cells, labels: [rows, columns] }, axes, clock, values, doubtful) {
  const isDoubtful = (/** @type {Run[]} */ runs) => runs.some((run) => doubtful.has(run));
  const shown = (/** @type {Grid["cells"][0][0]} */ { value, timeouts, counted }) => ({
    value,
    text:
      value === null
        ? undefined
        : (timeouts > 0 ? "≥" : "") + rounded(value) + (isDoubtful(counted) ? " ≠" : ""),
  });
  const mean = clock.weights ? "weighted mean" : "mean";
  return cellPlot(
    {
      name: "grid",
      title: `The ${mean} of ${unquotedName(clock)} by ${axes[0].id} and ${axes[1].id}`,
      x: { title: axes[1].id, names: columns },
      y: { title: axes[0].id, names: rows },
      cells: cells.map((row) => row.map(shown)),
      scale: colourScaleOf(values, clock),
      tip: (row, column) => {
        const { value, counted, timeouts } = cells[row][column];
        return [
          `${rows[row]}, ${columns[column]}`,
          value === null ? "no value" : `${rounded(value)} over ${count(counted.length, "run")}`,
          timeouts > 0 && `a lower bound, since ${count(timeouts, "run")} timed out`,
          isDoubtful(counted) && "its answer differs from that of other runs",
        ];
      },
    },
    `Each cell is the ${mean} of its runs.`,
    cells.flat().some((cell) => cell.timeouts > 0) &&
      " ≥ marks a lower bound: a run that timed out counts at the time that it reached.",
    doubtful.size > 0 &&
      " ≠ marks a cell with an answer that has no majority among the runs of its instance, so its value may be of a wrong run.",
  );
}

/** @type {(grid: Grid, axes: Field[], clock: Clock) => Phrase[]} */
function gridNotes(grid, axes, clock) {
  const { cells, fullSize, unplaced } = grid;
  const [rows, columns] = grid.labels;
  const models = unique(grid.runs.flatMap((run) => clock.models[run.index] ?? []));
  /** @param {Field} axis */
  const namesModels = (axis) =>
    grid.runs.every((run) => textOf(axis, run) === clock.models[run.index]);
  const counted = cells.flat().flatMap((cell) => (cell.value === null ? [] : [cell.counted]));
  const pooled = [instanceField, ...(factors.length > 0 ? factors : [configField])]
    .filter((field) => variesWithin(field, counted))
    .map((field) => `\`${field.id}\``);
  return [
    waitingNote(clock, grid.runs),
    grid.hasUnlikeRows &&
      "the rows rest on different instances or settings, so only the cells of one row can be compared",
    models.length > 1 &&
      !axes.some(namesModels) &&
      `the cells are not adjusted for the CPU models (${list(models, 3)}); \`compare\` is`,
    pooled.length > 0 &&
      `a cell pools over ${pooled.join(" and ")}, and long runs weigh most in it`,
    unplaced > 0 && `left out for lack of a row or a column: ${count(unplaced, "run")}`,
    ...leftOutNotes(grid.leftOut),
    Math.max(...fullSize) > MAX_LABELS &&
      `this shows ${rows.length} of ${fullSize[0]} rows and ${columns.length} of ${fullSize[1]} columns; narrow the selection for others`,
  ];
}

/** @type {(axes: Field[], selected: Selected) => Child[]} */
function gridBody(axes, selected) {
  const [{ clock, clock_error }, { configs }] = [timing(), data];
  if (!clock) return [clock_error && lacking(clock_error)];
  const grid = gridOf(axes, { clock, configs, allRuns }, selected.runs, MAX_LABELS);
  const words = ["table", "--rows", axes[0].name, "--columns", axes[1].name, ...clock.arguments];
  if (grid.unsettled.length > 0)
    return [
      lacking(unsettledText(grid.unsettled)),
      commandHint("For the grid, run ", words, selected),
    ];
  const values = grid.cells.flat().flatMap((cell) => cell.value ?? []);
  if (!grid.runs.some((run) => run.isFinished) || values.length === 0)
    return [lacking("no selected run has both of these, and finished with a value")];
  const found = disagreements(grid.runs);
  return [
    found.length > 0 && conclusion(disagreementLead(found)),
    gridPlot(grid, axes, clock, values, new Set(found.flatMap(({ doubtful }) => doubtful))),
    notes(gridNotes(grid, axes, clock)),
    sameAs(words, selected),
  ];
}

/** @param {Selected} selected */
export function gridSection(selected) {
  const hasConfigs = offered.includes(configField);
  const isSweep = offered.length > 1 && (hasConfigs || timing().sweeps.series.length > 0);
  if (!isSweep) return section("grid", "Grid", lacking(NO_SWEEP));
  const [largestFactor] = factors.toSorted((a, b) => b.texts.length - a.texts.length);
  const defaultColumns = largestFactor ?? (hasConfigs ? configField : offered[1]);
  const columns = offered.find(({ id }) => id === setting("columns")) ?? defaultColumns;
  const others = offered.filter((field) => field !== columns);
  const rows = others.find(({ id }) => id === setting("rows")) ?? others[0];
  const choices = controls(
    fieldChoice("Rows", "rows", others, rows),
    fieldChoice("Columns", "columns", offered, columns),
  );
  return section("grid", "Grid", choices, gridBody([rows, columns], selected));
}
