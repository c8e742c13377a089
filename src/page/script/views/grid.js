// One number over two fields, drawn as a heat map.

import { setting } from "page/address.js";
import { INK, SKY } from "page/colours.js";
import { sameAs } from "page/commands.js";
import { count, rounded, unquotedName } from "page/compute/format.js";
import { areComparable, gridOf, runsOnAxes, variesWithin } from "page/compute/grid.js";
import { extent, unique } from "page/compute/lists.js";
import { isMeasured } from "page/compute/runs.js";
import { clockFor, configField, data, instanceField } from "page/data.js";
import { controls, lacking, notes, paragraph, section } from "page/dom.js";
import { fieldChoice } from "page/links.js";
import { namedAxis, plot } from "page/plot.js";

const NO_SWEEP = {
  what: "a grid needs several configs, and something else that varies",
  fix: "run `hotspotdb record` with `--param`",
};
const MAX_LABELS = 60;
/** With more columns, Plotly chooses the size of the cells' text. */
const MAX_FULL_SIZE_COLUMNS = 16;
const COLOUR_SCALE = ["#f3f9fd", SKY].map((colour, end) => [end, colour]);

const factors = data.fields.filter((field) => field.is_factor && field.texts.length > 1);
const offered = unique([...factors, ...data.fields.filter((field) => field.texts.length > 1)]);

/** @type {(grid: Grid, axes: Field[], description: string, isLogarithmic: boolean) => HTMLElement} */
function gridPlot({ cells, labels: [rows, columns] }, axes, description, isLogarithmic) {
  const cellText = (/** @type {Grid["cells"][0][0]} */ { value, unfinished }) =>
    (value === null ? "" : rounded(value)) + (unfinished > 0 ? "†" : "");
  const trace = {
    type: "heatmap",
    z: cells.map((row) =>
      row.map(({ value }) => (value !== null && isLogarithmic ? Math.log(value) : value)),
    ),
    colorscale: COLOUR_SCALE,
    showscale: false,
    xgap: 2,
    ygap: 2,
    text: cells.map((row) => row.map(cellText)),
    texttemplate: "%{text}",
    textfont: { color: INK, ...(columns.length <= MAX_FULL_SIZE_COLUMNS && { size: 12 }) },
  };
  return plot({
    name: "grid",
    description,
    height: 26 * rows.length + (columns.some((name) => name.length > 8) ? 150 : 80),
    traces: [trace],
    layout: {
      xaxis: namedAxis(axes[1].id, columns, MAX_LABELS),
      yaxis: { ...namedAxis(axes[0].id, rows, MAX_LABELS), range: [rows.length - 0.5, -0.5] },
    },
    tip: ({ pointNumber: [row, column] }) => {
      const { value, counted, unfinished } = cells[row][column];
      return [
        `${rows[row]}, ${columns[column]}`,
        value === null ? "no value" : `${rounded(value)} over ${count(counted.length, "run")}`,
        unfinished > 0 && `${count(unfinished, "run")} did not finish`,
      ];
    },
  });
}

/** @type {(grid: Grid, axes: Field[], unplaced: number, unmeasured: number) => Phrase[]} */
function gridNotes({ cells, labels: [rows, columns], fullSize }, axes, unplaced, unmeasured) {
  const counted = cells.flat().flatMap((cell) => (cell.value === null ? [] : [cell.counted]));
  const pooled = [instanceField, ...(factors.length > 0 ? factors : [configField])]
    .filter((field) => variesWithin(field, counted))
    .map((field) => `\`${field.id}\``);
  return [
    !areComparable(counted, axes, factors) &&
      "the cells mix different instances or settings, so they cannot be compared; `compare` pairs like with like",
    cells.flat().some((cell) => cell.unfinished > 0) &&
      "† marks a cell with runs that did not finish, which do not count in it",
    pooled.length > 0 &&
      `a cell pools over ${pooled.join(" and ")}, and long runs weigh most in it`,
    unplaced > 0 && `left out for lack of a row or a column: ${count(unplaced, "run")}`,
    unmeasured > 0 && `left out for lack of a value: ${count(unmeasured, "run")}`,
    Math.max(...fullSize) > MAX_LABELS &&
      `this shows ${rows.length} of ${fullSize[0]} rows and ${columns.length} of ${fullSize[1]} columns; narrow the selection for others`,
  ];
}

/** @type {(axes: Field[], selected: Selected) => Child[]} */
function gridBody(axes, selected) {
  const runs = runsOnAxes(axes, selected.runs);
  if (data.clocks_error) return [lacking(data.clocks_error)];
  const clock = clockFor(runs);
  const grid = gridOf(axes, runs, clock, MAX_LABELS);
  const values = grid.cells.flat().flatMap((cell) => cell.value ?? []);
  if (values.length === 0)
    return [lacking("no selected run has both of these, and finished with a value")];
  const [least, most] = extent(values);
  // On a linear scale, times that differ by orders of magnitude would leave most cells white.
  const isLogarithmic = least > 0 && most > 10 * least;
  const mean = clock.weights ? "weighted mean" : "mean";
  const description = `the ${mean} of ${unquotedName(clock)} by ${axes[0].id} and ${axes[1].id}`;
  const scale = isLogarithmic ? ", on a logarithmic scale" : "";
  const unmeasured = runs.filter((run) => run.isFinished && !isMeasured(clock, run)).length;
  const flags = ["--rows", axes[0].name, "--columns", axes[1].name, ...data.sweeps.arguments];
  return [
    paragraph(`Each cell is the ${mean} of ${clock.words}. A stronger blue is more${scale}.`),
    gridPlot(grid, axes, description, isLogarithmic),
    notes(gridNotes(grid, axes, selected.runs.length - runs.length, unmeasured)),
    sameAs(["table", ...flags], selected),
  ];
}

/** @param {Selected} selected */
export function gridSection(selected) {
  const hasConfigs = offered.includes(configField);
  const isSweep = offered.length > 1 && (hasConfigs || data.sweeps.series.length > 0);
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
