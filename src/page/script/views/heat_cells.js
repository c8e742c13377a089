// Draws the heat map. It is on the first view, which would take a second longer to open with Plotly.

import { FAINT, GREY, INK } from "page/colours.js";
import { percent, shortened } from "page/compute/format.js";
import { svg } from "page/dom.js";
import { CHARACTER_WIDTH, availableWidth, drawing } from "page/drawing.js";
import { hideTooltip, showTooltip } from "page/tooltip.js";

/** @typedef {{share: number, isBound: boolean}} HeatCell With `isBound`, the share is only a lower bound. */

const ROW_HEIGHT = 18;
/** The pixels that a column's rotated name needs, and that the rows' names need. */
const COLUMN_NAME_WIDTH = 10;
const ROW_NAMES_WIDTH = 250;
/** All the cells of a shade are one path, so the drawing has few elements. */
const SHADES = 48;

/** @param {number} shade */
const colourOf = (shade) => `hsl(203, 85%, ${(100 - (76 * shade) / SHADES).toFixed(1)}%)`;

/** @param {string[]} labels */
const roomFor = (labels) => 8 + CHARACTER_WIDTH * Math.max(0, ...labels.map((text) => text.length));

/** @type {(largest: number, right: number, top: number) => SVGElement} */
function legend(largest, right, top) {
  const swatches = Array.from({ length: 9 }, (_, step) => {
    const fill = colourOf((SHADES * step) / 8);
    return svg("rect", { x: 20 * step, width: 20, height: 10, fill, stroke: FAINT });
  });
  return svg(
    "g",
    { transform: `translate(${right - 230} ${top})` },
    svg("text", { x: -6, y: 9, "text-anchor": "end" }, "0%"),
    swatches,
    svg("text", { x: 186, y: 9 }, percent(largest)),
  );
}

/**
 * The cells as unit squares, with a dash in each lower bound.
 * @type {(cells: HeatCell[][], largest: number) => Child[]}
 */
function cellPaths(cells, largest) {
  const squares = Array.from({ length: SHADES + 1 }, () => "");
  let dashes = "";
  for (const [row, rowCells] of cells.entries()) {
    for (const [column, { share, isBound }] of rowCells.entries()) {
      squares[Math.ceil(SHADES * (share / largest))] += `M${column} ${row}h1v1h-1z`;
      if (isBound) dashes += `M${column + 0.25} ${row + 0.45}h.5v.1h-.5z`;
    }
  }
  return [
    ...squares.map((d, shade) => shade > 0 && d && svg("path", { d, fill: colourOf(shade) })),
    svg("path", { d: dashes, fill: GREY }),
  ];
}

/**
 * @param {object} options
 * @param {HeatCell[][]} options.cells By row and column.
 * @param {string[]} options.rowNames
 * @param {string[]} options.columnNames They are left out if there is no room for them.
 * @param {number[]} options.borders The columns that start a cluster.
 * @param {(row: number, column: number) => Phrase[]} options.describe
 * @param {(row: number, column: number) => void} options.open
 */
export function heatCells({ cells, rowNames, columnNames, borders, describe, open }) {
  const [rows, columns, width] = [rowNames.length, columnNames.length, availableWidth()];
  const rowLabels = rowNames.map((name) => shortened(name, width < 900 ? 30 : 44));
  const namesFit = COLUMN_NAME_WIDTH * columns <= width - ROW_NAMES_WIDTH;
  const columnLabels = namesFit ? columnNames.map((name) => shortened(name, 22)) : [];
  const [left, below] = [roomFor(rowLabels), roomFor(columnLabels)];
  const [cellWidth, bottom] = [(width - left - 1) / columns, rows * ROW_HEIGHT];
  const isRotated = below > cellWidth;
  const legendTop = bottom + (isRotated ? below : ROW_HEIGHT) + 8;
  const largest = Math.max(...cells.flat().map((cell) => cell.share));

  /** @type {(event: MouseEvent) => [number, number]} */
  const cellAt = ({ clientX, clientY }) => {
    const box = frame.getBoundingClientRect();
    /** @type {(count: number, fraction: number) => number} */
    const indexAt = (count, fraction) =>
      Math.max(0, Math.min(count - 1, Math.floor(count * fraction)));
    const [down, across] = [(clientY - box.top) / box.height, (clientX - box.left) / box.width];
    return [indexAt(rows, down), indexAt(columns, across)];
  };
  const frame = svg("rect", {
    id: "heat-cells",
    x: left,
    width: cellWidth * columns,
    height: bottom,
    "fill-opacity": 0,
    stroke: FAINT,
    mousemove: (event) => showTooltip(describe(...cellAt(event)), event),
    mouseleave: hideTooltip,
    click: (event) => open(...cellAt(event)),
  });
  const [rotation, y, anchor] = isRotated ? ["rotate(-90)", 4, "end"] : ["", 10, "middle"];
  const columnTexts = columnLabels.map((label, column) => {
    const transform = `translate(${left + cellWidth * (column + 0.5)} ${bottom + 4}) ${rotation}`;
    return svg("text", { transform, y, "text-anchor": anchor }, label);
  });
  const rowTexts = rowLabels.map((label, row) =>
    svg("text", { x: left - 6, y: ROW_HEIGHT * row + 13, "text-anchor": "end" }, label),
  );
  const borderLines = borders.map((column) => {
    const d = `M${left + cellWidth * column} 0v${bottom}`;
    return svg("path", { d, stroke: INK, "stroke-width": 1.5 });
  });
  const transform = `translate(${left} 0) scale(${cellWidth} ${ROW_HEIGHT})`;
  return drawing(
    [width, legendTop + 14],
    { role: "img", "aria-label": `The share of each of the ${rows} hottest on each instance` },
    rowTexts,
    columnTexts,
    svg("g", { transform, "shape-rendering": "crispEdges" }, cellPaths(cells, largest)),
    borderLines,
    legend(largest, width, legendTop),
    frame,
  );
}
