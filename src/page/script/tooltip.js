// The one tooltip, which stays inside the window.

import { byId } from "page/dom.js";
import { printable } from "page/format.js";

const GAP = 14;
/** A longer name would not fit a small window. */
const MAX_CHARACTERS = 1000;
const tooltip = byId("tooltip");

/**
 * @param {string[]} lines
 * @param {{clientX: number, clientY: number}} at
 */
export function showTooltip(lines, { clientX, clientY }) {
  const cut = (/** @type {string} */ line) =>
    line.length > MAX_CHARACTERS ? `${line.slice(0, MAX_CHARACTERS)}…` : line;
  tooltip.textContent = lines.map(printable).map(cut).join("\n");
  tooltip.hidden = false;
  tooltip.style.left = tooltip.style.top = "0";
  const { width, height } = tooltip.getBoundingClientRect();
  /** @type {(at: number, size: number, room: number) => string} */
  const place = (at, size, room) =>
    `${Math.max(0, Math.min(room - size, at + GAP + size <= room ? at + GAP : at - GAP - size))}px`;
  tooltip.style.left = place(clientX, width, document.documentElement.clientWidth);
  tooltip.style.top = place(clientY, height, document.documentElement.clientHeight);
}

export function hideTooltip() {
  tooltip.hidden = true;
}
