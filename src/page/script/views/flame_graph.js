// Draws a tree of frames, and moves through it by mouse and keyboard.

import { go } from "page/address.js";
import { shortened } from "page/compute/format.js";
import { svg } from "page/dom.js";
import { CHARACTER_WIDTH, availableWidth, drawing } from "page/drawing.js";
import { hideTooltip, showTooltip } from "page/tooltip.js";

/** @import { Frame } from "page/views/flame_tree.js" */
/** @import { Weights } from "page/views/flame_weights.js" */
/** @typedef {{frame: Frame, x: number, width: number, row: number}} Box */

const ROW_HEIGHT = 18;
const LEAST_WIDTH = 1;
export const MAX_ROWS = 200;
/** How many callers of the zoomed frame stay in view, besides the root. */
const MAX_ANCESTORS = 8;

/** @type {(root: Frame, zoomed: Frame, width: number) => {boxes: Box[], isCut: boolean, start: number}} */
function layOut(root, zoomed, width) {
  const above = [root, ...zoomed.trail.slice(-1 - MAX_ANCESTORS)];
  /** @type {Box[]} */
  const boxes = above.map((frame, row) => ({ frame, x: 0, width, row }));
  let isCut = false;
  for (let next = boxes.length - 1; next < boxes.length; next++) {
    let { frame, x, row } = boxes[next];
    for (const child of frame.children) {
      const childWidth = (width * child.size) / zoomed.size;
      isCut ||= childWidth >= LEAST_WIDTH && row + 1 === MAX_ROWS;
      if (childWidth < LEAST_WIDTH || row + 1 === MAX_ROWS) break;
      boxes.push({ frame: child, x, width: childWidth, row: row + 1 });
      x += childWidth;
    }
  }
  return { boxes, isCut, start: above.length - 1 };
}

/** @type {(boxes: Box[], from: number, key: string) => number} */
function neighbour(boxes, from, key) {
  const { frame, row } = boxes[from];
  /** @param {Box} box */
  const isBelow = (box) => box.row === row + 1 && (row === 0 || box.frame.parent === frame);
  const above = boxes.findIndex((box) => box.frame === frame.parent);
  if (key === "ArrowDown") return boxes.findIndex(isBelow);
  if (key === "ArrowUp") return Math.max(0, above);
  const beside = from + (key === "ArrowLeft" ? -1 : 1);
  return boxes[beside]?.row === row ? beside : -1;
}

/** @param {Frame} frame */
const zoom = (frame) => go({ zoom: frame.trail.map(({ name }) => name) });

/** @type {(root: Frame, zoomed: Frame, style: Pick<Weights, "colour" | "describe">) => {element: SVGElement, isCut: boolean}} */
export function flameGraph(root, zoomed, { colour, describe }) {
  const width = availableWidth();
  const tip = (/** @type {Frame} */ frame) => [frame.name, ...describe(frame, root)];
  const { boxes, isCut, start } = layOut(root, zoomed, width);
  const height = ROW_HEIGHT * (boxes[boxes.length - 1].row + 1);
  const shapes = boxes.map(({ frame, x, width: boxWidth, row }, position) => {
    const characters = Math.floor((boxWidth - 6) / CHARACTER_WIDTH);
    const size = { width: Math.max(0.5, boxWidth - 0.5).toFixed(2), height: ROW_HEIGHT - 1 };
    return svg(
      "g",
      {
        transform: `translate(${x.toFixed(2)} ${row * ROW_HEIGHT})`,
        opacity: position < start && 0.6,
        click: () => zoom(frame),
        mousemove: (event) => showTooltip(tip(frame), event),
      },
      svg("rect", { ...size, fill: colour(frame) }),
      characters >= 3 && svg("text", { x: 3, y: 12.5 }, shortened(frame.name, characters)),
    );
  });
  let current = start;
  /** @param {number} position */
  const moveTo = (position) => {
    shapes[current].removeAttribute("class");
    shapes[(current = position)].setAttribute("class", "current");
    shapes[current].scrollIntoView({ block: "nearest" });
    const { left, bottom } = shapes[current].getBoundingClientRect();
    showTooltip(tip(boxes[current].frame), { clientX: left, clientY: bottom });
  };
  /** @param {KeyboardEvent} event */
  const keydown = (event) => {
    if (event.key === "Enter") zoom(boxes[current].frame);
    else if (event.key === "Escape") zoom(root);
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
  return { element: drawing([width, height], attributes, shapes), isCut };
}
