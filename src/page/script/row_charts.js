// The small charts at the end of a table's rows.

import { BLUE, FAINT, GREY, INK, ORANGE, PINK, SKY, TEAL, verdictColour } from "page/colours.js";
import { percent } from "page/compute/format.js";
import { quantile, sum } from "page/compute/lists.js";
import { html, svg } from "page/dom.js";
import { showsVerdict } from "page/verdict_cell.js";

/** With more instances, their dots would hide the box. */
const MAX_DOTS = 100;
const SLOTS = { retiring: TEAL, front_end: SKY, speculation: PINK, memory: BLUE, core: ORANGE };

/** @param {number} fraction Of the scale, which has a margin of 2% at each end. */
const offset = (fraction) => 2 + 96 * Math.min(1, Math.max(0, fraction));

/** @type {(from: number, to: number, height: number, fill: string, stroke?: string) => SVGElement} */
function bar(from, to, height, fill, stroke) {
  const [x, width] = [`${offset(from)}%`, `${offset(to) - offset(from)}%`];
  return svg("rect", { x, y: 9 - height / 2, width, height, fill, stroke });
}

/** @type {(fraction: number, stroke: string, width: number) => SVGElement} */
function tick(fraction, stroke, width) {
  const x = `${offset(fraction)}%`;
  return svg("line", { x1: x, x2: x, y1: 1, y2: 17, stroke, "stroke-width": width });
}

/** @type {(fraction: number, style: Attributes) => SVGElement} */
const dot = (fraction, style) => svg("circle", { cx: `${offset(fraction)}%`, cy: 9, ...style });

/** @type {(label: string, ...shapes: Children) => SVGElement} */
const chart = (label, ...shapes) => svg("svg", { role: "img" }, svg("title", {}, label), ...shapes);

/**
 * The range, quartiles and median, on a scale that ends at `largest`.
 * @type {(sortedShares: Float64Array, largest: number) => SVGElement}
 */
export function boxPlot(sortedShares, largest) {
  const quantiles = [0, 0.25, 0.5, 0.75, 1].map((fraction) => quantile(sortedShares, fraction));
  const [least, lower, middle, upper, most] = quantiles.map((share) => share / largest);
  const texts = quantiles.map(percent);
  return chart(
    `least ${texts[0]}, quartiles ${texts[1]} and ${texts[3]}, median ${texts[2]}, most ${texts[4]}`,
    bar(least, most, 1, GREY),
    bar(lower, upper, 14, FAINT, GREY),
    sortedShares.length <= MAX_DOTS &&
      [...sortedShares].map((share) => dot(share / largest, { r: 2, fill: BLUE })),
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

/** @type {(share: number, largest: number) => SVGElement} */
export const shareBar = (share, largest) => chart(percent(share), bar(0, share / largest, 12, SKY));

/** @param {Row} row Its ratio and interval are drawn on a logarithmic scale from 1/4 to 4. */
export function interval(row) {
  const { ratio, low, high, verdict, direction, elapsed_ratio: elapsed = null } = row;
  const scaled = (/** @type {Cell} */ number) => 0.5 + Math.log2(Number(number)) / 4;
  const colour = verdictColour(elapsed === null || showsVerdict(row) ? verdict : null);
  const ring = { r: 4, fill: "none", stroke: verdictColour(verdict), "stroke-width": 1.5 };
  return chart(
    String(
      verdict ?? direction ?? (low === null ? "too few pairs for an interval" : "within noise"),
    ),
    tick(0.5, GREY, 1),
    low !== null && bar(scaled(low), scaled(high), 2, colour),
    ratio !== null && dot(scaled(ratio), { r: 4, fill: colour }),
    elapsed !== null && dot(scaled(elapsed), ring),
  );
}

/** @param {Row} row Its pipeline slots are drawn as a stacked bar. */
export function slots(row) {
  const measured = Object.entries(SLOTS).filter(([name]) => row[name] !== null);
  const sizes = measured.map(([name]) => Math.max(0, Number(row[name])));
  /** @param {number} slot */
  const startOf = (slot) => sum(sizes.slice(0, slot)) / Math.max(100, sum(sizes));
  const labels = measured.map(
    ([name], slot) => `${name.replace("_", " ")} ${percent(sizes[slot] / 100)}`,
  );
  const bars = measured.map(([, fill], slot) => bar(startOf(slot), startOf(slot + 1), 14, fill));
  return chart(labels.join(", "), bar(0, 1, 14, FAINT, GREY), bars);
}

export function slotLegend() {
  const keys = Object.entries({ ...SLOTS, not_measured: FAINT }).map(([name, colour]) => {
    const swatch = html("i", { style: `background: ${colour}` });
    return html("span", {}, swatch, name.replace("_", " "));
  });
  return html("p", { class: "legend" }, keys);
}
