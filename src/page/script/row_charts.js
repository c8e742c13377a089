// The small drawings at the end of a table's rows.

import { BLUE, FAINT, GREY, INK, ORANGE, PINK, SKY, TEAL, verdictColour } from "page/colours.js";
import { html, svg } from "page/dom.js";
import { percent } from "page/format.js";
import { quantile, sum } from "page/lists.js";

/** @import { Row } from "page/answers.js" */
/** @import { Child } from "page/dom.js" */

/** Past this many instances, dots would only blot out the box. */
const MAX_DOTS = 100;
const SLOTS = { retiring: TEAL, front_end: SKY, speculation: PINK, memory: BLUE, core: ORANGE };

/** @param {number} fraction */
const x = (fraction) => `${2 + 96 * Math.min(1, Math.max(0, fraction))}%`;

/** @type {(from: number, to: number, height: number, fill: string) => SVGElement} */
const bar = (from, to, height, fill) =>
  svg("rect", {
    x: x(from),
    y: 9 - height / 2,
    width: `${parseFloat(x(to)) - parseFloat(x(from))}%`,
    height,
    fill,
  });

/** @type {(at: number, stroke: string, width: number) => SVGElement} */
const tick = (at, stroke, width) =>
  svg("line", { x1: x(at), x2: x(at), y1: 1, y2: 17, stroke, "stroke-width": width });

/** @type {(label: string, ...shapes: (Child | Child[])[]) => SVGElement} */
const chart = (label, ...shapes) =>
  svg("svg", { class: "drawing", role: "img" }, svg("title", {}, label), ...shapes);

/**
 * The range, quartiles and median, on a scale that ends at `largest`.
 * @param {Float64Array} sorted
 * @param {number} largest
 */
export function spread(sorted, largest) {
  const quantiles = [0, 0.25, 0.5, 0.75, 1].map((fraction) => quantile(sorted, fraction));
  const [least, lower, middle, upper, most] = quantiles.map((share) => share / largest);
  const words = quantiles.map(percent);
  const dot = (/** @type {number} */ share) =>
    svg("circle", { cx: x(share / largest), cy: 9, r: 2, fill: BLUE, opacity: 0.55 });
  return chart(
    `least ${words[0]}, quartiles ${words[1]} and ${words[3]}, median ${words[2]}, most ${words[4]}`,
    bar(least, most, 1, GREY),
    bar(lower, upper, 14, `${SKY}80`),
    sorted.length <= MAX_DOTS && Array.from(sorted, dot),
    tick(middle, INK, 2),
  );
}

/** @type {(share: number, mean: number, largest: number) => SVGElement} */
export const besideMean = (share, mean, largest) =>
  chart(
    `${percent(share)}, and ${percent(mean)} on average`,
    bar(0, share / largest, 12, SKY),
    tick(mean / largest, INK, 2),
  );

/** @param {Row} row Its ratio and interval, on a logarithmic scale from a quarter to four. */
export function interval({ ratio, low, high, verdict }) {
  const at = (/** @type {Cell} */ value) => 0.5 + Math.log2(Number(value)) / 4;
  const colour = verdictColour(verdict);
  return chart(
    String(verdict ?? (low === null ? "too few pairs for an interval" : "within noise")),
    tick(0.5, GREY, 1),
    low !== null && bar(at(low), at(high), 2, colour),
    ratio !== null && svg("circle", { cx: x(at(ratio)), cy: 9, r: 4, fill: colour }),
  );
}

/** @param {Row} row Its pipeline slots. */
export function slots(row) {
  const measured = Object.entries(SLOTS).filter(([name]) => row[name] !== null);
  const sizes = measured.map(([name]) => Math.max(0, Number(row[name])));
  const at = (/** @type {number} */ position) =>
    sum(sizes.slice(0, position)) / Math.max(100, sum(sizes));
  const label = measured.map(
    ([name], position) => `${name.replace("_", " ")} ${percent(sizes[position] / 100)}`,
  );
  const parts = measured.map(([, colour], position) =>
    bar(at(position), at(position + 1), 14, colour),
  );
  return chart(label.join(", "), bar(0, 1, 14, FAINT), parts);
}

export function slotLegend() {
  const swatch = (/** @type {string} */ colour) =>
    html("i", { class: "drawing", style: `background: ${colour}` });
  const entries = Object.entries({ ...SLOTS, not_measured: FAINT });
  return html(
    "p",
    { class: "legend" },
    entries.map(([name, colour]) => html("span", {}, swatch(colour), name.replace("_", " "))),
  );
}
