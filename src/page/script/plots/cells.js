// Heat maps. All the cells of a shade are one path, so the drawing has few elements.

import { GREY, INK, SHADES } from "page/colours.js";
import { svg } from "page/dom.js";
import { LABEL_HEIGHT, drawAxes } from "page/plots/axes.js";
import { explorable } from "page/plots/cursor.js";
import { figure } from "page/plots/figure.js";
import { colourScale } from "page/plots/legend.js";
import { widest } from "page/plots/text.js";

/**
 * @typedef {object} HeatMap
 * @property {string} title
 * @property {Axis} x
 * @property {Axis} y
 * @property {{value: number | null, text?: string, isDashed?: boolean}[][]} cells By row and column.
 * @property {{title: string, boundaries: number[], format: (value: number) => string}} scale
 * @property {number[]} [borders] The columns that have a line before them.
 * @property {(row: number, column: number) => Phrase[]} tip
 * @property {(row: number, column: number) => Changes} [open]
 */

const ROW_HEIGHT = 20;
const MAX_COLUMN_WIDTH = 160;
/** Up to this many columns, a saved figure grows until each has its name. */
const MAX_NAMED_COLUMNS = 100;

/** @type {(options: HeatMap, sheet: Sheet) => SVGElement} */
function draw({ title, x: xAxis, y: yAxis, cells, scale, borders = [], tip, open }, sheet) {
  const [rows, columns] = [cells.length, cells[0].length];
  const key = colourScale(scale.title, scale.boundaries.map(scale.format), sheet);
  const textWidth = widest(cells.flat().flatMap((cell) => cell.text ?? []));
  const leastWidth = Math.max(
    textWidth && textWidth + 8,
    sheet.isSaved && columns <= MAX_NAMED_COLUMNS ? LABEL_HEIGHT : 0,
  );
  const height = rows * ROW_HEIGHT;
  const widthFor = (/** @type {number} */ room) =>
    Math.max(columns * leastWidth, Math.min(room, columns * MAX_COLUMN_WIDTH));
  const axes = [xAxis, yAxis].map((axis) => /** @type {[Axis, []]} */ ([axis, []]));
  const { x, y, left, top, width, shapes, size } = drawAxes(sheet, axes, { key, height, widthFor });
  const cellWidth = width / columns;
  const inner = scale.boundaries.slice(1, -1);
  const filled = cellWidth > 8 ? 1 - 1 / cellWidth : 1;

  const square = `h${filled.toFixed(3)}v.95h-${filled.toFixed(3)}z`;
  const shadeOf = (/** @type {number} */ value) =>
    inner.findLastIndex((limit) => limit <= value) + 1;

  const [squares, dashes] = [SHADES.map(() => ""), [...SHADES, null].map(() => "")];
  /** @type {SVGElement[]} */
  const texts = [];
  for (const [row, rowCells] of cells.entries()) {
    for (const [column, { value, text, isDashed }] of rowCells.entries()) {
      const shade = value === null ? SHADES.length : shadeOf(value);
      if (value !== null) squares[shade] += `M${column} ${row}${square}`;
      if (isDashed) dashes[shade] += `M${column + 0.25} ${row + 0.45}h.5v.1h-.5z`;
      if (text)
        texts.push(svg("text", { x: x(column), y: y(row) + 4, fill: SHADES[shade].text }, text));
    }
  }
  const transform = `translate(${left} ${top}) scale(${cellWidth} ${ROW_HEIGHT})`;
  const lines = borders.map((column) => `M${x(column - 0.5)} ${top - 5}v${height + 10}`);
  return explorable(
    title,
    size,
    {
      lengths: cells.map(() => columns),
      near: (across, down) => {
        const place = [(down - top) / ROW_HEIGHT, (across - left) / cellWidth].map(Math.floor);
        return cells[place[0]]?.[place[1]] ? place : null;
      },
      box: (row, column) => ({
        x: x(column - 0.5),
        y: y(row - 0.5),
        width: cellWidth,
        height: ROW_HEIGHT,
      }),
      tip,
      open: (row, column) => open?.(row, column),
    },
    shapes,
    svg(
      "g",
      { class: "marks", transform, "shape-rendering": "crispEdges" },
      squares.map((d, shade) => d && svg("path", { d, fill: SHADES[shade].fill })),
      dashes.map((d, shade) => d && svg("path", { d, fill: SHADES[shade]?.text ?? GREY })),
    ),
    svg("g", { class: "cell-texts", "text-anchor": "middle" }, texts),
    svg("path", { d: lines.join(""), stroke: INK, "stroke-width": 2, fill: "none" }),
  );
}

/** @type {(options: HeatMap & Omit<Figure, "draw">, ...caption: Children) => HTMLElement} */
export const cellPlot = (options, ...caption) =>
  figure({ ...options, draw: (sheet) => draw(options, sheet) }, ...caption);
