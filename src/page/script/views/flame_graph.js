// Draws a tree of frames, and moves through it by mouse and keyboard.

import { go } from "page/address.js";
import { GREY, INK } from "page/colours.js";
import { count, shortened } from "page/compute/format.js";
import { svg } from "page/dom.js";
import { drawing } from "page/plots/figure.js";
import { legend } from "page/plots/legend.js";
import { hideTooltip, showTooltip } from "page/tooltip.js";
import { NEUTRAL } from "page/views/flame_weights.js";

/** @import { searchFrames } from "page/views/flame_search.js" */
/** @import { Frame } from "page/views/flame_tree.js" */
/** @import { Weights } from "page/views/flame_weights.js" */
/** @typedef {ReturnType<typeof searchFrames>} Search */
/** @typedef {{frame: Frame, x: number, width: number, row: number, gap?: string}} Box */

const ROW_HEIGHT = 18;
const LEAST_WIDTH = 1;
/** A hit that is narrower than this gets a marker. */
const MARKER_WIDTH = 10;
const MAX_ROWS = 200;
/** Of a longer chain of frames above the zoomed one, this many stay in view at each end. */
const CHAIN_END = 16;
// Frames are light in dark mode too, so their labels are always dark.
const FONT = {
  "font-family": "DejaVu Sans Mono, Menlo, Consolas, monospace",
  "font-size": 11,
  fill: "#1c2430",
};
/** The width of one character of that font, in pixels. */
const CHARACTER_WIDTH = 6.7;
/** In a saved figure, a frame with less room has a label only if its whole name fits. */
const LEAST_SAVED_LABEL = 12;
const HIT_COLOUR = "#dc6edc";

/**
 * The frames from the root to `zoomed`. A gap stands for its last frame, which a click zooms to.
 * @type {(root: Frame, zoomed: Frame, width: number) => Box[]}
 */
function chainOf(root, zoomed, width) {
  /** @type {{frame: Frame, gap?: string}[]} */
  const chain = [root, ...zoomed.trail].map((frame) => ({ frame }));
  const hidden = chain.length - 2 * CHAIN_END;
  if (hidden > 1) {
    const { frame } = chain[CHAIN_END + hidden - 1];
    chain.splice(CHAIN_END, hidden, { frame, gap: `⋮ ${count(hidden, "frame")} not drawn` });
  }
  return chain.map((link, row) => ({ ...link, x: 0, width, row }));
}

/** @type {(root: Frame, zoomed: Frame, width: number, search: Search) => {boxes: Box[], markers: Box[], isCut: boolean, start: number}} */
function layOut(root, zoomed, width, { isHit, leadsToHit }) {
  const boxes = chainOf(root, zoomed, width);
  const start = boxes.length - 1;
  /** @type {Box[]} */
  const markers = [];
  let isCut = false;
  for (let next = start; next < boxes.length; next++) {
    let { frame, x, row } = boxes[next];
    for (const child of frame.children) {
      const box = { frame: child, x, width: (width * child.size) / zoomed.size, row: row + 1 };
      const isDrawn = box.width >= LEAST_WIDTH && box.row < MAX_ROWS;
      isCut ||= box.width >= LEAST_WIDTH && !isDrawn;
      if (isDrawn) boxes.push(box);
      const last = markers.at(-1);
      const isCovered = last?.row === box.row && x - last.x < MARKER_WIDTH / 2;
      if (!isCovered && (isDrawn ? box.width < MARKER_WIDTH && isHit(child) : leadsToHit(child)))
        markers.push(box);
      x += box.width;
    }
  }
  return { boxes, markers, isCut, start };
}

/** @type {(boxes: Box[], from: number, key: string) => number} */
function neighbour(boxes, from, key) {
  const { x, width, row } = boxes[from];
  /** @type {(box: Box, place: number) => boolean} */
  const covers = (box, place) => box.x <= place && place < box.x + box.width;
  if (key === "ArrowDown")
    return boxes.findIndex((box) => box.row === row + 1 && covers(box, x + 0.5));
  if (key === "ArrowUp")
    return boxes.findIndex((box) => box.row === row - 1 && covers(box, x + width / 2));
  const beside = from + (key === "ArrowLeft" ? -1 : 1);
  return boxes[beside]?.row === row ? beside : -1;
}

/** @param {Frame} frame */
export const zoomTo = (frame) => go({ zoom: frame.trail.map(({ name }) => name) });

/** @type {(box: Box, sheet: Sheet) => string | undefined} */
function labelOf({ frame: { name }, width, gap }, sheet) {
  const characters = Math.floor((width - 6) / CHARACTER_WIDTH);
  const least = sheet.isSaved && name.length > characters ? LEAST_SAVED_LABEL : 3;
  return gap ?? (characters >= least ? sheet.cut(name, characters) : undefined);
}

/** @param {Attributes} attributes */
const marker = (attributes) =>
  svg("path", { d: "M0 -6l5 12h-10z", fill: HIT_COLOUR, stroke: INK, ...attributes });

/** @type {(root: Frame, zoomed: Frame, weights: Weights, search: Search, sheet: Sheet) => SVGElement} */
export function flameGraph(root, zoomed, { colour, describe, colours }, search, sheet) {
  const width = sheet.width - MARKER_WIDTH;
  const tip = (/** @type {Box} */ { frame, gap }) =>
    gap ? [gap] : [frame.name, ...describe(frame, root)];
  const { boxes, markers, isCut, start } = layOut(root, zoomed, width, search);
  const shapes = boxes.map((box, position) => {
    const { frame, x, row, gap } = box;
    const isHit = !gap && search.isHit(frame);
    const fill = isHit ? HIT_COLOUR : position < start ? NEUTRAL : colour(frame);
    const outline = { stroke: GREY, "stroke-width": 0.5, "stroke-dasharray": gap && "4 3" };
    const label = labelOf(box, sheet);
    return svg(
      "g",
      {
        transform: `translate(${x.toFixed(2)} ${row * ROW_HEIGHT})`,
        click: () => zoomTo(frame),
        mousemove: (event) => showTooltip(tip(box), event),
      },
      sheet.isSaved && svg("title", {}, shortened(frame.name, Infinity)),
      svg("rect", { width: box.width.toFixed(2), height: ROW_HEIGHT - 1, fill, ...outline }),
      label && svg("text", { x: 3, y: 12.5 }, label),
    );
  });
  const markerShapes = markers.map((box) =>
    marker({
      class: "hit",
      transform: `translate(${box.x + box.width / 2} ${(box.row + 0.5) * ROW_HEIGHT})`,
      click: () => zoomTo(box.frame),
      mousemove: (event) => showTooltip(tip(box), event),
    }),
  );
  let current = start;
  /** @param {number} position */
  const moveTo = (position) => {
    shapes[current].removeAttribute("class");
    shapes[(current = position)].setAttribute("class", "current");
    shapes[current].scrollIntoView({ block: "nearest" });
    const { left, bottom } = shapes[current].getBoundingClientRect();
    showTooltip(tip(boxes[current]), { clientX: left, clientY: bottom });
  };
  /** @param {KeyboardEvent} event */
  const keydown = (event) => {
    if (event.key === "Enter") zoomTo(boxes[current].frame);
    else if (event.key === "Escape") zoomTo(root);
    else if (event.key.startsWith("Arrow") && !event.altKey) {
      const next = neighbour(boxes, current, event.key);
      moveTo(next < 0 ? current : next);
    } else return;
    event.preventDefault();
  };
  const attributes = {
    id: "flame-graph",
    tabindex: 0,
    role: "application",
    "aria-label": "Flame graph. Arrow keys move, Enter zooms in, and Escape zooms out.",
    keydown,
    mouseleave: hideTooltip,
    focusout: hideTooltip,
  };
  const fills = Object.entries({
    ...colours,
    ...(search.hits.length > 0 && { "found by the search": HIT_COLOUR }),
  });
  const entries = fills.map(([name, fill]) => ({
    name,
    swatch: svg("rect", { x: -10, y: -6, width: 20, height: 12, fill, stroke: GREY }),
  }));
  if (markers.length > 0)
    entries.push({ name: "a hit that is too small to see", swatch: marker({}) });
  const key = legend(entries, sheet);
  const rows = [...boxes, ...markers].reduce((most, { row }) => Math.max(most, row + 1), 0);
  const [top, height] = [key.height + 2, rows * ROW_HEIGHT];
  const transform = `translate(${MARKER_WIDTH / 2} ${top})`;
  const tooDeep = `Only ${MAX_ROWS} rows are drawn; zoom in on the last for more.`;
  return drawing(
    [sheet.width, top + height + (isCut ? ROW_HEIGHT : 0)],
    attributes,
    key.shape,
    svg("g", { class: "frames", transform, ...FONT }, shapes),
    svg("g", { transform }, markerShapes, isCut && svg("text", { y: height + 13 }, tooDeep)),
  );
}
