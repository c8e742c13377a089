// Plots, which Plotly draws once their place is in the page.

import { go } from "page/address.js";
import { FAINT, GREY, INK } from "page/colours.js";
import { shortened } from "page/compute/format.js";
import { unpack } from "page/data.js";
import { html } from "page/dom.js";
import { figure } from "page/drawing.js";
import { hideTooltip, showTooltip } from "page/tooltip.js";

/**
 * @typedef {object} Plot
 * @property {string} name The name of the saved file.
 * @property {string} description For screen readers.
 * @property {number} [height]
 * @property {object[]} traces
 * @property {{xaxis?: object, yaxis?: object, [key: string]: unknown}} layout
 * @property {(point: PlotPoint) => Phrase[]} tip
 * @property {(point: PlotPoint) => Changes | undefined} [open]
 */

const FEWEST_TICKS = 4;

/** @type {(() => unknown)[]} */
const waiting = [];
/** @type {Promise<unknown> | undefined} */
let library;

async function loadLibrary() {
  document.head.append(html("script", {}, await (await unpack("packed-plotly")).text()));
}

export async function drawWaiting() {
  for (let draw; (draw = waiting.shift());) await draw();
}

/** @param {HTMLElement} container */
export function discardPlots(container) {
  waiting.length = 0;
  for (const element of container.querySelectorAll(".js-plotly-plot")) Plotly.purge(element);
}

/** Plotly reads a few HTML tags in its labels. */
export const label = (/** @type {string} */ text, width = 40) =>
  shortened(text, width).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** @type {(title: string, more?: object) => object} */
export const axis = (title, more) => ({ title: { text: label(title, 70), standoff: 8 }, ...more });

/**
 * A logarithmic axis whose ticks are round numbers, such as 20 and 50, even within one decade.
 * @type {(title: string, extent: number[], more?: object) => object}
 */
export function logAxis(title, [least, most], more) {
  const [first, last] = [least, most].map((end) => Math.floor(Math.log10(end)));
  const stride = Math.ceil((last - first + 1) / 10);
  const length = (last - first) / stride + 3;
  const decades = Array.from({ length }, (_, step) => first + (step - 1) * stride);
  const candidates = [[1], [1, 2, 5], [1, 1.5, 2, 3, 4, 5, 7]].map((steps) =>
    decades.flatMap((decade) => steps.map((step) => Number(`${step}e${decade}`))),
  );
  const isInRange = (/** @type {number} */ tick) => tick >= least && tick <= most;
  const tickvals = candidates.find((ticks) => ticks.filter(isInRange).length >= FEWEST_TICKS) ?? [];
  const ticktext = tickvals.map((tick) =>
    tick >= 1e5 || tick < 1e-3 ? tick.toExponential().replace("+", "") : String(tick),
  );
  const ticks = tickvals.length > 0 ? { tickvals, ticktext } : { tickformat: ".3~r" };
  return axis(title, { type: "log", ...ticks, ...more });
}

/**
 * An axis with a name at each whole number, since Plotly would take some names for numbers or dates.
 * @type {(title: string, names: string[], maxTicks?: number) => object}
 */
export function namedAxis(title, names, maxTicks = 40) {
  const stride = Math.ceil(names.length / maxTicks);
  const tickvals = [...names.keys()].filter((position) => position % stride === 0);
  const ticktext = tickvals.map((position) => label(names[position], 28));
  const range = [-0.5, names.length - 0.5];
  return axis(title, { tickvals, ticktext, range, showgrid: false, automargin: true });
}

/** @type {(element: HTMLElement, options: Plot) => Promise<void>} */
async function draw(element, { traces, layout, tip, open }) {
  await (library ??= loadLibrary());
  if (!element.isConnected) return;
  const style = { gridcolor: FAINT, linecolor: GREY, zeroline: false, showline: true };
  const [width, height] = [element.clientWidth, element.clientHeight];
  element.style.setProperty("--shape", `${width} / ${height}`);
  const fullLayout = {
    width,
    height,
    font: { family: "Helvetica, Arial, sans-serif", size: 12, color: INK },
    margin: { l: 68, r: 16, t: 12, b: 44 },
    hovermode: "closest",
    showlegend: false,
    ...layout,
    xaxis: { ...style, ...layout.xaxis },
    yaxis: { ...style, ...layout.yaxis },
  };
  const fullTraces = traces.map((trace) => ({ hoverinfo: "none", ...trace }));
  const config = { displayModeBar: false, showTips: false };
  const plotted = await Plotly.newPlot(element, fullTraces, fullLayout, config);
  // For printing, the style sheet scales the plot by `--shape` and the view box.
  for (const layer of element.querySelectorAll(".main-svg"))
    layer.setAttribute("viewBox", `0 0 ${width} ${height}`);
  plotted.on("plotly_unhover", hideTooltip);
  plotted.on("plotly_hover", ({ points, event }) => showTooltip(tip(points[0]), event));
  plotted.on("plotly_click", ({ points }) => {
    const changes = open?.(points[0]);
    if (changes) go(changes);
  });
}

/** @type {(options: Plot, ...caption: Children) => HTMLElement} */
export function plot(options, ...caption) {
  const { name, description, height = 340 } = options;
  const accessible = { role: "img", "aria-label": description };
  const style = `height: ${height}px`;
  const element = html("div", { class: "plot drawing", ...accessible, style });
  waiting.push(() => draw(element, options));
  const markup = () =>
    Plotly.toImage(element, { format: "svg", imageDataOnly: true, width: null, height: null });
  return figure(name, element, markup, ...caption);
}
