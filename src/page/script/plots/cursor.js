// Lets the mouse and the keyboard visit the points or cells of a drawing.

import { go } from "page/address.js";
import { INK } from "page/colours.js";
import { svg } from "page/dom.js";
import { drawing } from "page/plots/figure.js";
import { hideTooltip, showTooltip } from "page/tooltip.js";

/**
 * What can be visited, in rows: the series of a plot, or the rows of a grid.
 * @typedef {object} Targets
 * @property {number[]} lengths
 * @property {(x: number, y: number) => number[] | null} near The row and column at a place.
 * @property {(row: number, column: number) => {x: number, y: number, width: number, height: number}} box
 * @property {(row: number, column: number) => Phrase[]} tip
 * @property {(row: number, column: number) => Changes | undefined} open
 */

/** @type {Record<string, number[]>} */
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** @type {(index: number, length: number) => number} */
const within = (index, length) => Math.max(0, Math.min(length - 1, index));

/** @type {(title: string, size: number[], targets: Targets, ...shapes: Children) => SVGElement} */
export function explorable(title, size, { lengths, near, box, tip, open }, ...shapes) {
  const outline = svg("rect", { fill: "none", stroke: INK, "stroke-width": 2 });
  /** @type {number[] | null} */
  let current = null;
  /** @type {(place: number[] | null, pointer?: MouseEvent) => void} */
  const visit = (place, pointer) => {
    current = place;
    element.classList.toggle("opens", Boolean(place && open(place[0], place[1])));
    if (!place) {
      outline.remove();
      return hideTooltip();
    }
    for (const [name, pixels] of Object.entries(box(place[0], place[1])))
      outline.setAttribute(name, String(pixels));
    element.append(outline);
    if (!pointer) outline.scrollIntoView({ block: "nearest" });
    const { right, bottom } = outline.getBoundingClientRect();
    showTooltip(tip(place[0], place[1]), pointer ?? { clientX: right, clientY: bottom });
  };
  /** @param {MouseEvent} event */
  const mousemove = (event) => {
    const { left, top, width } = element.getBoundingClientRect();
    const scale = size[0] / width;
    visit(near((event.clientX - left) * scale, (event.clientY - top) * scale), event);
  };
  const openCurrent = () => {
    const changes = current && open(current[0], current[1]);
    if (changes) go(changes);
  };
  /** @param {KeyboardEvent} event */
  const keydown = (event) => {
    if (event.key === "Enter") openCurrent();
    if (!(event.key in STEPS) || event.altKey) return;
    event.preventDefault();
    const [row, column] = STEPS[event.key].map((step, axis) =>
      current ? current[axis] + step : 0,
    );
    const nextRow = within(row, lengths.length);
    visit([nextRow, within(column, lengths[nextRow])]);
  };
  const attributes = {
    tabindex: 0,
    role: "application",
    "aria-label": `${title}. The arrow keys move, and Enter opens.`,
    mousemove,
    keydown,
    mouseleave: () => visit(null),
    focusout: () => visit(null),
    click: (/** @type {MouseEvent} */ event) => {
      mousemove(event);
      openCurrent();
    },
  };
  const element = drawing(size, attributes, ...shapes);
  return element;
}
