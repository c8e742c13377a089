// One number over two factors, by the rule of `table`: a cell is the mean over its finished runs.

import { setting } from "page/address.js";
import { clockFor } from "page/clocks.js";
import { INK, SKY } from "page/colours.js";
import { sameAs } from "page/commands.js";
import { configField, data, instanceField, instanceOf, isFinished, textOf } from "page/data.js";
import { choice, controls, lacking, notes, paragraph, section } from "page/dom.js";
import { count, rounded } from "page/format.js";
import { extent, groupBy, mean, sum, unique } from "page/lists.js";
import { namedAxis, plot } from "page/plot.js";

/** @import { Selected } from "page/selection.js" */

const MAX_LABELS = 60;
const MAX_WRITTEN_COLUMNS = 16;

const factors = data.fields.filter((field) => field.is_factor && field.texts.length > 1);
const offered = unique([...factors, ...data.fields.filter((field) => field.texts.length > 1)]);

/**
 * Along an axis that varies within instances, cells can be compared only if they mix the same
 * instances and other factors in the same proportions.
 * @param {Field[]} axes
 * @param {number[][]} cells The runs that count in each.
 */
function areAlike(axes, cells) {
  const byInstance = [...groupBy(cells.flat(), instanceOf).values()];
  const fixed = axes.filter((axis) =>
    byInstance.every((runs) => runs.every((run) => axis.codes[run] === axis.codes[runs[0]])),
  );
  const areFactors = axes.every((axis) => axis.is_factor || fixed.includes(axis));
  const kept = [instanceField, ...factors.filter((field) => areFactors && !axes.includes(field))];
  const mix = (/** @type {number[]} */ runs) =>
    [...groupBy(runs, (run) => kept.map((field) => field.codes[run]).join())]
      .map(([key, own]) => `${key}:${own.length / runs.length}`)
      .sort()
      .join(" ");
  const comparable = groupBy(cells, (runs) => fixed.map((axis) => axis.codes[runs[0]]).join());
  return [...comparable.values()].every((own) => unique(own.map(mix)).length === 1);
}

/** @type {(axes: Field[], selected: Selected) => import("page/dom.js").Child[]} */
function grid(axes, selected) {
  const placed = selected.runs.filter((run) => axes.every((axis) => axis.codes[run] >= 0));
  const clock = clockFor(placed);
  if (typeof clock === "string") return [lacking(clock)];
  const { values, weights } = clock;
  const words = `the ${weights ? "weighted mean" : "mean"} of ${clock.words}`;
  const weightOf = (/** @type {number} */ run) => weights?.[run] ?? 1;
  const codes = axes.map((axis) =>
    unique(placed.map((run) => axis.codes[run])).sort((a, b) => a - b),
  );
  const [rows, columns] = codes.map((own) => own.slice(0, MAX_LABELS));
  const byCell = groupBy(placed, (run) => axes.map((axis) => axis.codes[run]).join());
  const cells = rows.map((row) =>
    columns.map((column) => {
      const runs = byCell.get(`${row},${column}`) ?? [];
      const counted = runs.filter((run) => isFinished(run) && values[run] !== null);
      const total = sum(counted.map(weightOf));
      const value =
        total > 0
          ? sum(counted.map((run) => Number(values[run]) * weightOf(run))) / total
          : mean(counted.map((run) => Number(values[run])));
      return {
        counted,
        value: counted.length > 0 ? value : null,
        unfinished: runs.filter((run) => !isFinished(run)).length,
      };
    }),
  );
  const filled = cells.flat().filter((cell) => cell.value !== null);
  if (filled.length === 0)
    return [lacking("no selected run has both of these, and finished with a value")];
  const [least, most] = extent(filled.map((cell) => Number(cell.value)));
  // Times that differ by orders of magnitude would leave all but one cell white.
  const isLogarithmic = least > 0 && most > 10 * least;
  const [rowNames, columnNames] = [rows, columns].map((own, axis) =>
    own.map((code) => axes[axis].texts[code]),
  );
  const written = (/** @type {(typeof filled)[0]} */ { value, unfinished }) =>
    (value === null ? "" : rounded(value)) + (unfinished > 0 ? "†" : "");
  const trace = {
    type: "heatmap",
    z: cells.map((row) =>
      row.map(({ value }) => (value !== null && isLogarithmic ? Math.log(value) : value)),
    ),
    colorscale: [
      [0, "#f3f9fd"],
      [1, SKY],
    ],
    showscale: false,
    xgap: 2,
    ygap: 2,
    text: cells.map((row) => row.map(written)),
    texttemplate: "%{text}",
    textfont: { color: INK, ...(columns.length <= MAX_WRITTEN_COLUMNS && { size: 12 }) },
  };
  const what = words.replaceAll("`", "");
  const figure = plot({
    name: "grid",
    description: `${what} by ${axes[0].id} and ${axes[1].id}`,
    height: 26 * rows.length + (columnNames.some((name) => name.length > 8) ? 150 : 80),
    traces: [trace],
    layout: {
      xaxis: namedAxis(axes[1].id, columnNames, MAX_LABELS),
      yaxis: { ...namedAxis(axes[0].id, rowNames, MAX_LABELS), range: [rows.length - 0.5, -0.5] },
    },
    tip: ({ pointNumber: [row, column] }) => {
      const { value, counted, unfinished } = cells[row][column];
      const left = unfinished > 0 ? [`${count(unfinished, "run")} did not finish`] : [];
      return [
        `${rowNames[row]}, ${columnNames[column]}`,
        value === null ? "no value" : `${rounded(value)} over ${count(counted.length, "run")}`,
        ...left,
      ];
    },
  });
  const pooled = [instanceField, ...(factors.length > 0 ? factors : [configField])].filter(
    (field) =>
      filled.some(({ counted }) =>
        counted.some((run) => textOf(field, run) !== textOf(field, counted[0])),
      ),
  );
  const unmeasured = placed.filter((run) => isFinished(run) && values[run] === null).length;
  /** @type {[boolean, string][]} */
  const caveats = [
    [
      !areAlike(
        axes,
        filled.map((cell) => cell.counted),
      ),
      "the cells mix different instances or settings, so they cannot be compared; `compare` pairs like with like",
    ],
    [
      cells.flat().some((cell) => cell.unfinished > 0),
      "† marks a cell with runs that did not finish, which do not count in it",
    ],
    [
      pooled.length > 0,
      `a cell pools over ${pooled.map((field) => `\`${field.id}\``).join(" and ")}, and long runs weigh most in it`,
    ],
    [
      placed.length < selected.runs.length,
      `left out for lack of a row or a column: ${count(selected.runs.length - placed.length, "run")}`,
    ],
    [unmeasured > 0, `left out for lack of a value: ${count(unmeasured, "run")}`],
    [
      codes.some((own) => own.length > MAX_LABELS),
      `this shows ${rows.length} of ${codes[0].length} rows and ${columns.length} of ${codes[1].length} columns; narrow the selection for others`,
    ],
  ];
  return [
    paragraph(
      `Each cell is ${words}. A stronger blue is more${isLogarithmic ? ", on a logarithmic scale" : ""}.`,
    ),
    figure,
    notes(caveats.filter(([holds]) => holds).map(([, note]) => note)),
    sameAs(
      ["table", "--rows", axes[0].name, "--columns", axes[1].name, ...data.sweeps.arguments],
      selected,
    ),
  ];
}

/** @param {Selected} selected */
export function gridSection(selected) {
  const isSweep =
    offered.length > 1 && (offered.includes(configField) || data.sweeps.series.length > 0);
  if (!isSweep)
    return section(
      "grid",
      "Grid",
      lacking(
        "a grid needs several configs, and something else that varies\nfix: run `hotspotdb record` with `--param`",
      ),
    );
  const bySize = [...factors].sort((a, b) => b.texts.length - a.texts.length);
  const pick = (/** @type {string} */ name, /** @type {Field[]} */ among) =>
    among.find(({ id }) => id === setting(name));
  const columns =
    pick("columns", offered) ??
    bySize[0] ??
    offered.find((field) => field === configField) ??
    offered[1];
  const others = offered.filter((field) => field !== columns);
  const rows = pick("rows", others) ?? others[0];
  const choices = controls(
    choice(
      "Rows",
      "rows",
      others.map(({ id }) => id),
      rows.id,
    ),
    choice(
      "Columns",
      "columns",
      offered.map(({ id }) => id),
      columns.id,
    ),
  );
  return section("grid", "Grid", choices, grid([rows, columns], selected));
}
