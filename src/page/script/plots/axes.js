// The two axes of a plot, with as much room around them as their labels need.

import { FAINT, GREY } from "page/colours.js";
import { scaleOf } from "page/compute/scales.js";
import { svg } from "page/dom.js";
import { LINE_HEIGHT, textBlock, widest, widthOf, wrapped } from "page/plots/text.js";

/** @typedef {{at: number, text: string}} Tick Its place is in pixels. */

/** The pixels that a line of text needs across its direction. */
export const LABEL_HEIGHT = 13;
const GAP = 6;
const RIGHT_MARGIN = 24;
/** A short axis still has this much room for its title. */
const LEAST_TITLE_WIDTH = 120;

/**
 * Leaves out each label that would touch the one before.
 * @type {(ticks: Tick[], sizeOf: (text: string) => number) => Tick[]}
 */
function spaced(ticks, sizeOf) {
  let last = { at: -Infinity, text: "" };
  return ticks.filter((tick) => {
    const fits = Math.abs(tick.at - last.at) >= (sizeOf(tick.text) + sizeOf(last.text)) / 2 - 0.01;
    if (fits) last = tick;
    return fits;
  });
}

/**
 * @param {Sheet} sheet
 * @param {[Axis, number[]][]} axes The horizontal and the vertical axis, each with its values.
 * @param {{key: Legend, height: number, widthFor: (room: number) => number}} area The legend stands above it.
 */
export function drawAxes(sheet, [[xAxis, xValues], [yAxis, yValues]], { key, height, widthFor }) {
  /** @type {(axis: Axis, scale: ReturnType<typeof scaleOf>, place: (value: number) => number, length: number) => Tick[]} */
  const ticksOf = (axis, { ticks }, place, length) =>
    ticks.map(({ value, text }) => ({
      at: place(value),
      text: axis.names ? sheet.label(text, length) : text,
    }));

  const top = key.height + 8;
  const [yScale, bottom] = [scaleOf(yAxis, yValues, height / 45), top + height];
  /** @param {number} value Names are read from the top. */
  const y = (value) =>
    yAxis.names
      ? top + height * yScale.fractionOf(value)
      : bottom - height * yScale.fractionOf(value);
  const yTicks = spaced(ticksOf(yAxis, yScale, y, sheet.width < 900 ? 32 : 46), () => LABEL_HEIGHT);
  const yTitle = wrapped(yAxis.title, Math.max(height, LEAST_TITLE_WIDTH));
  const left = yTitle.length * LINE_HEIGHT + widest(yTicks.map(({ text }) => text)) + 3 * GAP;

  const width = widthFor(sheet.width - left - RIGHT_MARGIN);
  const xScale = scaleOf(xAxis, xValues, width / 70);
  const x = (/** @type {number} */ value) => left + width * xScale.fractionOf(value);
  const allXTicks = ticksOf(xAxis, xScale, x, 28);
  const labelWidth = widest(allXTicks.map(({ text }) => text));
  const isTurned = xAxis.names !== undefined && labelWidth + GAP > width / allXTicks.length;
  const xTicks = spaced(allXTicks, (text) => (isTurned ? LABEL_HEIGHT : widthOf(text) + GAP));
  const xTitle = wrapped(xAxis.title, Math.max(width, LEAST_TITLE_WIDTH));
  const titleTop = bottom + (isTurned ? labelWidth : LABEL_HEIGHT) + 2 * GAP;

  const xLabels = xTicks.map(({ at, text }) => {
    const turn = isTurned ? "rotate(-90) translate(0 4)" : "translate(0 10)";
    return svg("text", { transform: `translate(${at} ${bottom + GAP}) ${turn}` }, text);
  });
  const yLabels = yTicks.map(({ at, text }) =>
    svg("text", { transform: `translate(${left - GAP} ${at})`, y: 4 }, text),
  );
  const gridLines = [
    ...(xAxis.names ? [] : xTicks.map(({ at }) => `M${at} ${top}V${bottom}`)),
    ...(yAxis.names ? [] : yTicks.map(({ at }) => `M${left} ${at}h${width}`)),
  ];
  /** @type {(lines: string[], transform: string) => SVGElement} */
  const title = (lines, transform) => textBlock(lines, { transform, "text-anchor": "middle" });
  const shapes = [
    key.shape,
    svg("path", { class: "grid-lines", d: gridLines.join(""), stroke: FAINT, fill: "none" }),
    svg("path", { d: `M${left} ${top}V${bottom}h${width}`, stroke: GREY, fill: "none" }),
    svg("g", { class: "x-ticks", "text-anchor": isTurned ? "end" : "middle" }, xLabels),
    svg("g", { class: "y-ticks", "text-anchor": "end" }, yLabels),
    title(xTitle, `translate(${left + width / 2} ${titleTop})`),
    title(yTitle, `translate(2 ${Math.max(top + height / 2, widest(yTitle) / 2)}) rotate(-90)`),
  ];
  const fullWidth = Math.round(
    Math.max(Math.min(key.width, sheet.width), left + width + RIGHT_MARGIN),
  );
  const size = [fullWidth, Math.ceil(titleTop + xTitle.length * LINE_HEIGHT + 2)];
  return { x, y, left, top, width, shapes, size };
}
