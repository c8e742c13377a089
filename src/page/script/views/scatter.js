// Each instance under the base against the new side, on logarithmic axes, and the unfinished runs.

import { rowsOf } from "page/answers.js";
import { GREY, INK, verdictColour } from "page/colours.js";
import { axisTitle, count, list, rounded, shortened, unquotedName } from "page/compute/format.js";
import { extent, groupBy, largestFirst, unique } from "page/compute/lists.js";
import { pairKey } from "page/compute/pairs.js";
import { lacking, section } from "page/dom.js";
import { instanceLink } from "page/links.js";
import { logAxis, plot } from "page/plot.js";
import { table } from "page/table.js";

/** @param {Pair} pair */
const hasUnfinishedRun = (pair) => pair.outcomes.some((outcome) => outcome.unfinished.length > 0);

/** @param {Pair} pair A side without a value is drawn on the border. */
const isOnBorder = (pair) => pair.outcomes.some((outcome) => outcome.geomean === null);

/** @param {Pair} pair */
const isPlottable = (pair) =>
  pair.outcomes.every((outcome) => outcome.geomean !== null || outcome.unfinished.length > 0);

/** @param {Outcome} outcome */
function described({ geomean, unfinished }) {
  const parts = geomean === null ? [] : [rounded(geomean)];
  const statuses = unique(unfinished.map((run) => run.status)).join(", ");
  if (statuses) parts.push(`${statuses} in ${count(unfinished.length, "run")}`);
  return parts.join("; ") || "no value";
}

/**
 * The pairs with an unfinished run, which a ratio cannot show. The new side's worst come first.
 * @param {Pair[]} pairs
 */
export function unfinishedPairs(pairs) {
  /** @param {Pair} pair */
  const gain = ({ outcomes: [base, next] }) => base.unfinished.length - next.unfinished.length;
  const rows = pairs.filter(hasUnfinishedRun).sort((a, b) => gain(a) - gain(b));
  if (rows.length === 0) return null;
  /** @type {Column<Pair>[]} */
  const columns = [
    {
      name: "instance",
      value: (row) => row.name,
      show: (row) => instanceLink(row.instance, row.name),
    },
    { name: "base", value: (row) => described(row.outcomes[0]) },
    { name: "new", value: (row) => described(row.outcomes[1]) },
  ];
  const listing = table({ id: "unfinished", noun: "instance", rows, columns, first: 10 });
  return section("unfinished", "Runs that did not finish", listing);
}

/**
 * The axes' range, the lines, and the border on the worse side where unfinished runs are drawn.
 * @param {number[]} valueExtent
 * @param {boolean} isBetterHigher
 */
function geometry([least, most], isBetterHigher) {
  const margin = Math.max(1.1, (most / least) ** 0.06);
  const [low, high] = [least / margin ** 2, most * margin ** 2];
  const border = isBetterHigher ? low : high;
  const limits = isBetterHigher
    ? [low / margin ** 0.5, most * margin]
    : [least / margin, high * margin ** 0.5];
  /** @type {(from: number[], to: number[], dash: string) => object} */
  const line = ([x0, y0], [x1, y1], dash) => {
    const style = { color: GREY, width: 1, dash };
    return { type: "line", x0, y0, x1, y1, layer: "below", line: style };
  };
  return {
    border,
    range: limits.map(Math.log10),
    diagonal: line([low, low], [high, high], "solid"),
    borders: [
      line([border, low], [border, high], "dot"),
      line([low, border], [high, border], "dot"),
    ],
  };
}

/**
 * @param {Side[]} sides
 * @param {Pair[]} pairs
 * @param {Measure} measure
 * @param {Answer | undefined} answer The instances' verdicts, if they hold for the selected runs.
 */
export function scatter(sides, pairs, measure, answer) {
  const rows = answer ? rowsOf(answer) : [];
  const verdicts = new Map(rows.map((row) => [pairKey(row.instance, row.config), row.verdict]));
  const points = pairs.filter(isPlottable);
  const values = points.flatMap(({ outcomes }) => outcomes.flatMap(({ geomean }) => geomean ?? []));
  if (values.length === 0)
    return lacking(`no selected instance has ${measure.words} on one side and a run on the other`);
  const { border, range, diagonal, borders } = geometry(extent(values), measure.is_better_higher);

  const legendOf = (/** @type {Pair} */ pair) =>
    isOnBorder(pair)
      ? "did not finish"
      : (verdicts.get(pair.key) ?? (verdicts.has(pair.key) ? "no verdict" : "finished"));
  const symbolOf = (/** @type {Pair} */ pair) =>
    hasUnfinishedRun(pair) ? "diamond-open" : "circle";
  const kinds = largestFirst(groupBy(points, legendOf));
  const traces = kinds.map(([kind, members]) => ({
    name: `${kind} (${members.length})`,
    mode: "markers",
    x: members.map(({ outcomes }) => outcomes[0].geomean ?? border),
    y: members.map(({ outcomes }) => outcomes[1].geomean ?? border),
    marker: {
      color: isOnBorder(members[0]) ? INK : verdictColour(verdicts.get(members[0].key)),
      opacity: 0.75,
      size: points.length > 300 ? 5 : 8,
      symbol: isOnBorder(members[0]) ? "x" : members.map(symbolOf),
    },
  }));
  const hasBorder = points.some(isOnBorder);
  const title = axisTitle(measure);
  const [xaxis, yaxis] = sides.map(({ name }) =>
    logAxis(`${title} of ${shortened(name, 36)}`, extent(values), { range, constrain: "domain" }),
  );
  /** @param {PlotPoint} point */
  const pairAt = (point) => kinds[point.curveNumber][1][point.pointNumber];
  const absent = pairs.filter((pair) => !isPlottable(pair)).map((pair) => shortened(pair.name, 40));
  return plot(
    {
      name: "scatter",
      description: `${title} of each instance under ${sides[1].name} against ${sides[0].name}`,
      height: 460,
      traces,
      layout: {
        xaxis,
        yaxis: { ...yaxis, scaleanchor: "x" },
        shapes: hasBorder ? [diagonal, ...borders] : [diagonal],
        showlegend: true,
        legend: { orientation: "h", y: 1, yanchor: "bottom", x: 0.5, xanchor: "center" },
      },
      tip: (point) => {
        const { name, outcomes } = pairAt(point);
        return [
          name,
          ...outcomes.map((outcome, side) => `${sides[side].name}: ${described(outcome)}`),
        ];
      },
      open: (point) => ({ view: "instance", instance: pairAt(point).instance }),
    },
    `Below the diagonal, the new side is lower in ${unquotedName(measure)}. A point is the geometric mean of its finished repeats.`,
    rows.some((row) => row.elapsed_ratio !== null) &&
      " Its colour is its verdict, which heeds elapsed time too: where the clocks disagree, it has none.",
    hasBorder && " On the dotted border, a side timed out or failed.",
    points.some((pair) => !isOnBorder(pair) && hasUnfinishedRun(pair)) &&
      " A hollow point has some repeats that did not finish.",
    absent.length > 0 &&
      ` Not shown, for lack of a run or a value on one side: ${list(absent, 5)}.`,
  );
}
