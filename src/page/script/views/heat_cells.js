// Draws the heat map. It is on the first view, which would take a second longer to open with Plotly.

import { FAINT, GREY, INK } from "page/colours.js";
import { svg } from "page/dom.js";
import { CHARACTER_WIDTH, drawing } from "page/drawing.js";
import { percent, shortened } from "page/format.js";
import { hideTooltip, showTooltip } from "page/tooltip.js";

const ROW_HEIGHT = 18;
/** The cells of one shade are one path, which keeps the elements few. */
const SHADES = 48;

/** @param {number} shade */
const colourOf = (shade) => `hsl(203, 85%, ${(100 - (76 * shade) / SHADES).toFixed(1)}%)`;

/** @type {(largest: number, right: number, top: number) => SVGElement} */
function legend(largest, right, top) {
  const swatch = (/** @type {number} */ step) =>
    svg("rect", {
      x: 20 * step,
      width: 20,
      height: 10,
      fill: colourOf((SHADES * step) / 8),
      stroke: FAINT,
    });
  return svg(
    "g",
    { transform: `translate(${right - 230} ${top})` },
    svg("text", { x: -6, y: 9, "text-anchor": "end" }, "0%"),
    Array.from({ length: 9 }, (_, step) => swatch(step)),
    svg("text", { x: 186, y: 9 }, percent(largest)),
  );
}

/**
 * @param {object} options
 * @param {number[][]} options.shares By row and column.
 * @param {string[]} options.rowNames
 * @param {string[]} options.columnNames None, if there is no room for them.
 * @param {number[]} options.borders The columns that start a cluster.
 * @param {number} options.width
 * @param {(row: number, column: number) => string[]} options.describe
 * @param {(row: number, column: number) => boolean} options.isUnknown
 * @param {(row: number, column: number) => void} options.open
 */
export function heatCells({
  shares,
  rowNames,
  columnNames,
  borders,
  width,
  describe,
  isUnknown,
  open,
}) {
  const [rows, columns] = [shares.length, shares[0].length];
  const labels = [
    rowNames.map((name) => shortened(name, width < 900 ? 30 : 44)),
    columnNames.map((name) => shortened(name, 22)),
  ];
  const [left, below] = labels.map(
    (own) => 8 + CHARACTER_WIDTH * Math.max(0, ...own.map((label) => label.length)),
  );
  const [step, bottom] = [(width - left - 1) / columns, rows * ROW_HEIGHT];
  const isUpright = below > step;
  const legendTop = bottom + (isUpright ? below : ROW_HEIGHT) + 8;
  const largest = Math.max(...shares.map((row) => Math.max(...row)));
  const paths = Array.from({ length: SHADES + 1 }, () => "");
  shares.forEach((own, row) =>
    own.forEach(
      (share, column) =>
        (paths[Math.ceil(SHADES * (share / largest))] += `M${column} ${row}h1v1h-1z`),
    ),
  );

  /** @type {(event: MouseEvent) => [number, number]} */
  const cellAt = ({ clientX, clientY }) => {
    const box = frame.getBoundingClientRect();
    const among = (/** @type {number} */ count, /** @type {number} */ part) =>
      Math.max(0, Math.min(count - 1, Math.floor(count * part)));
    return [
      among(rows, (clientY - box.top) / box.height),
      among(columns, (clientX - box.left) / box.width),
    ];
  };
  const frame = svg("rect", {
    id: "heat-cells",
    x: left,
    width: step * columns,
    height: bottom,
    "fill-opacity": 0,
    stroke: FAINT,
    mousemove: (event) => showTooltip(describe(...cellAt(event)), event),
    mouseleave: hideTooltip,
    click: (event) => open(...cellAt(event)),
  });
  /** @type {(label: string, column: number) => SVGElement} */
  const columnLabel = (label, column) => {
    const transform = `translate(${left + step * (column + 0.5)} ${bottom + 4}) ${isUpright ? "rotate(-90)" : ""}`;
    return svg(
      "text",
      { transform, y: isUpright ? 4 : 10, "text-anchor": isUpright ? "end" : "middle" },
      label,
    );
  };
  const cells = paths.map(
    (d, shade) => shade > 0 && d !== "" && svg("path", { d, fill: colourOf(shade) }),
  );
  const dashes = shares.flatMap((own, row) =>
    own.map((_, column) =>
      isUnknown(row, column) ? `M${column + 0.25} ${row + 0.45}h.5v.1h-.5z` : "",
    ),
  );
  cells.push(svg("path", { d: dashes.join(""), fill: GREY }));
  return drawing(
    [width, legendTop + 14],
    { role: "img", "aria-label": `The share of each of the ${rows} hottest on each instance` },
    labels[0].map((label, row) =>
      svg("text", { x: left - 6, y: ROW_HEIGHT * row + 13, "text-anchor": "end" }, label),
    ),
    labels[1].map(columnLabel),
    svg(
      "g",
      {
        transform: `translate(${left} 0) scale(${step} ${ROW_HEIGHT})`,
        "shape-rendering": "crispEdges",
      },
      cells,
    ),
    borders.map((column) =>
      svg("path", { d: `M${left + step * column} 0v${bottom}`, stroke: INK, "stroke-width": 1.5 }),
    ),
    legend(largest, width, legendTop),
    frame,
  );
}
