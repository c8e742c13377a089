// Draws a tree of frames, and moves through it by mouse and keyboard.

import { svg } from "page/dom.js";
import { CHARACTER_WIDTH, drawing } from "page/drawing.js";
import { shortened } from "page/format.js";
import { hideTooltip, showTooltip } from "page/tooltip.js";

/** @import { Frame } from "page/views/flame_tree.js" */
/** @typedef {{frame: Frame, x: number, width: number, row: number}} Box */

const ROW_HEIGHT = 18;
const LEAST_WIDTH = 1;
export const MAX_ROWS = 200;
/** How many callers of the zoomed frame stay in view, besides the root. */
const MAX_ANCESTORS = 8;

/**
 * @param {Frame} root
 * @param {Frame} zoomed
 * @param {number} width
 */
function layOut(root, zoomed, width) {
  const above = [root, ...zoomed.trail.slice(-1 - MAX_ANCESTORS)];
  /** @type {Box[]} */
  const boxes = above.map((frame, row) => ({ frame, x: 0, width, row }));
  let isCut = false;
  for (let next = boxes.length - 1; next < boxes.length; next++) {
    let { frame, x, row } = boxes[next];
    for (const child of frame.children) {
      const own = (width * child.size) / zoomed.size;
      isCut ||= own >= LEAST_WIDTH && row + 1 === MAX_ROWS;
      if (own < LEAST_WIDTH || row + 1 === MAX_ROWS) break;
      boxes.push({ frame: child, x, width: own, row: row + 1 });
      x += own;
    }
  }
  return { boxes, isCut, start: above.length - 1 };
}

/** @type {(boxes: Box[], from: number, key: string) => number} */
function neighbour(boxes, from, key) {
  const { frame, row } = boxes[from];
  if (key === "ArrowDown")
    return boxes.findIndex(
      (box) => box.row === row + 1 && (row === 0 || box.frame.parent === frame),
    );
  if (key === "ArrowUp")
    return Math.max(
      0,
      boxes.findIndex((box) => box.frame === frame.parent),
    );
  const beside = from + (key === "ArrowLeft" ? -1 : 1);
  return boxes[beside]?.row === row ? beside : -1;
}

/**
 * @param {object} options
 * @param {Frame} options.root
 * @param {Frame} options.zoomed
 * @param {number} options.width
 * @param {(frame: Frame) => string} options.colour
 * @param {(frame: Frame) => string[]} options.describe
 * @param {(frame: Frame) => void} options.zoom
 */
export function flameGraph({ root, zoomed, width, colour, describe, zoom }) {
  const { boxes, isCut, start } = layOut(root, zoomed, width);
  const height = ROW_HEIGHT * (boxes[boxes.length - 1].row + 1);
  const shapes = boxes.map(({ frame, x, width: own, row }, position) => {
    const room = Math.floor((own - 6) / CHARACTER_WIDTH);
    return svg(
      "g",
      {
        transform: `translate(${x.toFixed(2)} ${row * ROW_HEIGHT})`,
        opacity: position < start && 0.6,
        click: () => zoom(frame),
        mousemove: (event) => showTooltip(describe(frame), event),
      },
      svg("rect", {
        width: Math.max(0.5, own - 0.5).toFixed(2),
        height: ROW_HEIGHT - 1,
        fill: colour(frame),
      }),
      room >= 3 && svg("text", { x: 3, y: 12.5 }, shortened(frame.name, room)),
    );
  });
  let current = start;
  /** @param {number} position */
  const point = (position) => {
    shapes[current].removeAttribute("class");
    shapes[(current = position)].setAttribute("class", "current");
    shapes[current].scrollIntoView({ block: "nearest" });
    const { left, bottom } = shapes[current].getBoundingClientRect();
    showTooltip(describe(boxes[current].frame), { clientX: left, clientY: bottom });
  };
  /** @param {KeyboardEvent} event */
  const keydown = (event) => {
    if (event.key === "Enter") zoom(boxes[current].frame);
    else if (event.key === "Escape") zoom(root);
    else if (event.key.startsWith("Arrow") && !event.altKey) {
      const next = neighbour(boxes, current, event.key);
      point(next < 0 ? current : next);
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
