// The one tooltip, which stays inside the window.

import { printable } from "page/compute/format.js";
import { byId } from "page/dom.js";

const GAP = 14;
/** A longer name would not fit a small window. */
const MAX_CHARACTERS = 1000;
const tooltip = byId("tooltip");

/** @type {(lines: Phrase[], pointer: {clientX: number, clientY: number}) => void} */
export function showTooltip(lines, { clientX, clientY }) {
  const cut = (/** @type {string} */ line) =>
    line.length > MAX_CHARACTERS ? `${line.slice(0, MAX_CHARACTERS)}…` : line;
  const shown = lines.filter((line) => line !== false);
  tooltip.textContent = shown.map(printable).map(cut).join("\n");
  tooltip.hidden = false;
  tooltip.style.left = tooltip.style.top = "0";
  const { width, height } = tooltip.getBoundingClientRect();
  /** @type {(pointer: number, size: number, room: number) => string} */
  const place = (pointer, size, room) => {
    const start = pointer + GAP + size <= room ? pointer + GAP : pointer - GAP - size;
    return `${Math.max(0, Math.min(room - size, start))}px`;
  };
  tooltip.style.left = place(clientX, width, document.documentElement.clientWidth);
  tooltip.style.top = place(clientY, height, document.documentElement.clientHeight);
}

export function hideTooltip() {
  tooltip.hidden = true;
}
