// Plots of points and lines. All the marks of a series are one path, so thousands are drawn quickly.

import { svg } from "page/dom.js";
import { drawAxes } from "page/plots/axes.js";
import { explorable } from "page/plots/cursor.js";
import { figure } from "page/plots/figure.js";
import { legend } from "page/plots/legend.js";

/** @typedef {{title: string, height: number, isSquare?: boolean, x: Axis, y: Axis, series: PlotSeries[]}} Plot */

/** How near to a point the mouse must be, in pixels. */
const REACH = 20;
const DASHES = { dashed: "6 4", dotted: "2 3" };

/** @type {Record<NonNullable<PlotSeries["symbol"]>, (radius: number) => string>} */
const SYMBOLS = {
  dot: (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`,
  square: (r) => `m${-r} ${-r}h${2 * r}v${2 * r}h${-2 * r}z`,
  diamond: (r) => `m${-r - 1} 0l${r + 1} ${r + 1}l${r + 1} ${-r - 1}l${-r - 1} ${-r - 1}z`,
  cross: (r) => `m${-r} ${-r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`,
};

/** @param {PlotPoint} point */
const at = ({ x, y }) => `${Math.round(100 * x) / 100} ${Math.round(100 * y) / 100}`;

/** @type {(series: PlotSeries, marks: PlotPoint[], path?: PlotPoint[]) => SVGElement} */
function seriesShape(
  { name, colour, line, dash, symbol, radius = 3, isHollow },
  marks,
  path = marks,
) {
  const mark = symbol && SYMBOLS[symbol](radius);
  const joined = () =>
    path.map((point, index) => (index && !point.isApart ? "L" : "M") + at(point));
  const bars = marks.flatMap(({ x, interval }) =>
    interval ? [`M${x} ${interval[0]}V${interval[1]}`] : [],
  );
  return svg(
    "g",
    { "data-series": name, stroke: colour, fill: "none" },
    line !== undefined &&
      svg("path", {
        d: joined().join(""),
        "stroke-width": line,
        "stroke-dasharray": dash && DASHES[dash],
      }),
    mark &&
      svg("path", {
        d: marks.map((point) => `M${at(point)}${mark}`).join(""),
        fill: !isHollow && colour,
        "stroke-width": symbol === "cross" && 2,
      }),
    bars.length > 0 && svg("path", { d: bars.join("") }),
  );
}

/** @type {(rows: PlotPoint[][], x: number, y: number) => number[] | null} */
function nearest(rows, x, y) {
  let [best, least] = [/** @type {number[] | null} */ (null), REACH];
  rows.forEach((points, row) =>
    points.forEach((point, column) => {
      const distance = Math.hypot(point.x - x, point.y - y);
      if (distance < least) [best, least] = [[row, column], distance];
    }),
  );
  return best;
}

/** @type {(options: Plot, sheet: Sheet) => SVGElement} */
function draw({ title, height: wanted, isSquare, x: xAxis, y: yAxis, series: offered }, sheet) {
  const series = offered.filter(({ points }) => points.length > 0);
  const sample = [-10, 10].map((x) => ({ x, y: 0 }));
  const entries = series.flatMap(({ name, ...style }) =>
    name ? [{ name, swatch: seriesShape(style, [{ x: 0, y: 0 }], sample) }] : [],
  );
  const key = legend(entries, sheet);
  const points = series.flatMap((one) => one.points);
  const height = isSquare ? Math.min(wanted, sheet.width - 100) : wanted;
  const { x, y, shapes, size } = drawAxes(
    sheet,
    [
      [xAxis, points.map((point) => point.x)],
      [yAxis, points.flatMap((point) => [point.y, ...(point.interval ?? [])])],
    ],
    { key, height, widthFor: (room) => (isSquare ? height : room) },
  );
  /** @type {(point: PlotPoint) => PlotPoint} */
  const inPixels = (point) => ({
    x: x(point.x),
    y: y(point.y),
    interval: point.interval?.map(y),
    isApart: point.isApart,
  });
  const placed = series.map((one) => one.points.map(inPixels));
  const visited = series.filter((one) => one.tip);
  const rows = placed.filter((_, index) => series[index].tip);
  // The first series is drawn last, on top.
  const marks = series.map((one, index) => seriesShape(one, placed[index])).reverse();
  return explorable(
    title,
    size,
    {
      lengths: rows.map((row) => row.length),
      near: (across, down) => nearest(rows, across, down),
      box: (row, column) => {
        const point = rows[row][column];
        return { x: point.x - 7, y: point.y - 7, width: 14, height: 14 };
      },
      tip: (row, column) => visited[row].tip?.(column) ?? [],
      open: (row, column) => visited[row].open?.(column),
    },
    shapes,
    svg("g", { class: "marks" }, marks),
  );
}

/** @type {(options: Plot & Omit<Figure, "draw">, ...caption: Children) => HTMLElement} */
export const plot = (options, ...caption) =>
  figure({ ...options, draw: (sheet) => draw(options, sheet) }, ...caption);
