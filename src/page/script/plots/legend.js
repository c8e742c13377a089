// The keys above a drawing.

import { SHADES } from "page/colours.js";
import { svg } from "page/dom.js";
import { LINE_HEIGHT, textBlock, widest, widthOf, wrapped } from "page/plots/text.js";

const SWATCH_WIDTH = 26;
const ROW_HEIGHT = 18;

/**
 * Names in as many rows as they need. Each swatch is drawn around the origin, up to 20 pixels wide.
 * @type {(entries: {name: string, swatch: Child}[], sheet: Sheet) => Legend}
 */
export function legend(entries, sheet) {
  let [x, y, right] = [0, 0, 0];
  const items = entries.map(({ name, swatch }) => {
    const label = sheet.label(name, 40);
    const width = SWATCH_WIDTH + widthOf(label);
    if (x > 0 && x + width > sheet.width) [x, y] = [0, y + ROW_HEIGHT];
    const transform = `translate(${x + 11} ${y + 8})`;
    x += width + 14;
    right = Math.max(right, x);
    return svg("g", { transform }, swatch, svg("text", { x: SWATCH_WIDTH - 11, y: 4 }, label));
  });
  return {
    shape: svg("g", { class: "key" }, items),
    width: right,
    height: items.length && y + ROW_HEIGHT,
  };
}

/**
 * The steps of the colour scale, with a label at each boundary.
 * @type {(title: string, boundaries: string[], sheet: Sheet) => Legend}
 */
export function colourScale(title, boundaries, sheet) {
  const [lines, step] = [wrapped(title, sheet.width), widest(boundaries) + 10];
  const top = lines.length * LINE_HEIGHT + 2;
  const swatches = SHADES.slice(0, boundaries.length - 1).map(({ fill }, index) =>
    svg("rect", { x: step * (index + 0.5), y: top, width: step, height: 10, fill }),
  );
  const labels = boundaries.map((text, index) =>
    svg("text", { x: step * (index + 0.5), y: top + 23, "text-anchor": "middle" }, text),
  );
  const shape = svg("g", { class: "key" }, textBlock(lines, {}), swatches, labels);
  return { shape, width: Math.max(widest(lines), step * boundaries.length), height: top + 28 };
}
