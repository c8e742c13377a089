// Each instance under the base against the new side, on logarithmic axes, and those that did not finish.

import { rowsOf } from "page/answers.js";
import { GREY, INK, verdictColour } from "page/colours.js";
import { statusField, textOf } from "page/data.js";
import { lacking, link, named, section } from "page/dom.js";
import { count, list, rounded, shortened, titled } from "page/format.js";
import { extent, groupBy, unique } from "page/lists.js";
import { logAxis, plot } from "page/plot.js";
import { table } from "page/table.js";
import { outcome, problemsOf } from "page/views/pairs.js";

const UNFINISHED = "did not finish";

/** @type {(sides: Side[], measure: Measure, runs: number[]) => (ReturnType<typeof problemsOf>[0] & {ends: ReturnType<typeof outcome>[]})[]} */
const pairsOf = (sides, measure, runs) =>
  problemsOf(sides, runs).map((own) => ({
    ...own,
    ends: own.runs.map((side) => outcome(side, measure)),
  }));

/** @param {ReturnType<typeof outcome>} end */
function described({ value, unfinished }) {
  const statuses = unique(unfinished.map((run) => textOf(statusField, run))).join(", ");
  return (
    [
      value !== null && rounded(value),
      statuses && `${statuses} in ${count(unfinished.length, "run")}`,
    ]
      .filter(Boolean)
      .join("; ") || "no value"
  );
}

/**
 * The pairs with a run that did not finish, which a ratio cannot show. Those that only the base finished come first.
 * @type {(sides: Side[], measure: Measure, runs: number[]) => HTMLElement | false}
 */
export function unfinishedPairs(sides, measure, runs) {
  const rows = pairsOf(sides, measure, runs).filter(({ ends }) =>
    ends.some((end) => end.unfinished.length > 0),
  );
  const gain = (/** @type {(typeof rows)[0]} */ { ends }) =>
    ends[0].unfinished.length - ends[1].unfinished.length;
  /** @type {import("page/table.js").Column<(typeof rows)[0]>[]} */
  const columns = [
    {
      name: "instance",
      value: (row) => row.name,
      show: (row) => link({ view: "instance", instance: row.instance }, named(row.name)),
    },
    { name: "base", value: (row) => described(row.ends[0]) },
    { name: "new", value: (row) => described(row.ends[1]) },
  ];
  rows.sort((a, b) => gain(a) - gain(b));
  return (
    rows.length > 0 &&
    section(
      "unfinished",
      "Runs that did not finish",
      table({ id: "unfinished", noun: "instance", rows, columns, first: 10 }),
    )
  );
}

/**
 * @param {Side[]} sides
 * @param {Measure} measure
 * @param {Answer | undefined} judged The verdicts, if they hold for the selected runs.
 * @param {number[]} runs
 */
export function scatter(sides, measure, judged, runs) {
  const verdicts = new Map(
    (judged ? rowsOf(judged) : []).map((row) => [
      JSON.stringify([row.instance, row.config]),
      row.verdict,
    ]),
  );
  const all = pairsOf(sides, measure, runs);
  const points = all.filter(({ ends }) =>
    ends.every((end) => end.value !== null || end.unfinished.length > 0),
  );
  const values = points.flatMap(({ ends }) => ends.flatMap((end) => end.value ?? []));
  if (values.length === 0)
    return lacking(`no selected instance has ${measure.words} on one side and a run on the other`);
  const [least, most] = extent(values);
  const margin = Math.max(1.1, (most / least) ** 0.06);
  const [low, high] = [least / margin ** 2, most * margin ** 2];
  const border = measure.is_better_higher ? low : high;
  const range = (
    measure.is_better_higher
      ? [low / margin ** 0.5, most * margin]
      : [least / margin, high * margin ** 0.5]
  ).map(Math.log10);

  const kindOf = (/** @type {(typeof points)[0]} */ { key, ends }) =>
    ends.some((end) => end.value === null)
      ? UNFINISHED
      : String(verdicts.get(key) ?? (verdicts.has(key) ? "no change shown" : "finished"));
  const kinds = [...groupBy(points, kindOf)].sort((a, b) => b[1].length - a[1].length);
  const traces = kinds.map(([kind, own]) => ({
    name: `${kind} (${own.length})`,
    mode: "markers",
    x: own.map(({ ends }) => ends[0].value ?? border),
    y: own.map(({ ends }) => ends[1].value ?? border),
    marker: {
      color: kind === UNFINISHED ? INK : verdictColour(kind),
      opacity: 0.75,
      size: points.length > 300 ? 5 : 8,
      symbol:
        kind === UNFINISHED
          ? "x"
          : own.map(({ ends }) =>
              ends.some((end) => end.unfinished.length > 0) ? "diamond-open" : "circle",
            ),
    },
  }));
  /** @type {(from: number[], to: number[], dash: string) => object} */
  const line = ([x0, y0], [x1, y1], dash) => ({
    type: "line",
    x0,
    y0,
    x1,
    y1,
    layer: "below",
    line: { color: GREY, width: 1, dash },
  });
  const hasUnfinished = kinds.some(([kind]) => kind === UNFINISHED);
  const borders = hasUnfinished
    ? [line([border, low], [border, high], "dot"), line([low, border], [high, border], "dot")]
    : [];
  const words = titled(measure.words);
  const [xaxis, yaxis] = sides.map((side) =>
    logAxis(`${words} of ${shortened(side.name, 36)}`, [least, most], {
      range,
      constrain: "domain",
    }),
  );
  const at = (/** @type {PlotPoint} */ point) => kinds[point.curveNumber][1][point.pointNumber];
  const shown = new Set(points);
  const absent = all.filter((own) => !shown.has(own)).map((own) => shortened(own.name, 40));
  return plot(
    {
      name: "scatter",
      description: `${words} of each instance under ${sides[1].name} against ${sides[0].name}`,
      height: 460,
      traces,
      layout: {
        xaxis,
        yaxis: { ...yaxis, scaleanchor: "x" },
        shapes: [line([low, low], [high, high], "solid"), ...borders],
        showlegend: true,
        legend: { orientation: "h", y: 1, yanchor: "bottom", x: 0.5, xanchor: "center" },
      },
      tip: (point) => [
        at(point).name,
        ...at(point).ends.map((end, side) => `${sides[side].name}: ${described(end)}`),
      ],
      open: (point) => ({ view: "instance", instance: at(point).instance }),
    },
    `${measure.is_better_higher ? "Above" : "Below"} the diagonal, the new side is faster. A point is the geometric mean of its finished repeats.`,
    hasUnfinished && " On the dotted border, a side timed out or failed.",
    traces.some((trace) => trace.marker.symbol.includes("diamond-open")) &&
      " A hollow point has some repeats that did not finish.",
    absent.length > 0 &&
      ` Not shown, for lack of a run or a value on one side: ${list(absent, 5)}.`,
  );
}
