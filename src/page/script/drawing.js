// Self-contained SVG drawings, and figures that can be saved as files.

import { INK } from "page/colours.js";
import { byId, html, svg } from "page/dom.js";

const FONT = { "font-family": "DejaVu Sans Mono, Menlo, Consolas, monospace", "font-size": 11 };
/** The width of one character of that font, in pixels. */
export const CHARACTER_WIDTH = 6.7;

export const availableWidth = () => byId("main").clientWidth;

/** @type {(size: number[], attributes: Attributes, ...children: Children) => SVGElement} */
export function drawing([width, height], attributes, ...children) {
  const frame = { class: "drawing whole", viewBox: `0 0 ${width} ${height}`, width, height };
  return svg("svg", { ...frame, ...FONT, fill: INK, ...attributes }, ...children);
}

/** @param {Element} element */
export const markupOf = (element) => new XMLSerializer().serializeToString(element);

/**
 * @param {string} name The name of the saved file.
 * @param {Element} element
 * @param {() => string | Promise<string>} markup
 * @param {Children} caption
 */
export function figure(name, element, markup, ...caption) {
  const click = async () => {
    const href = URL.createObjectURL(new Blob([await markup()], { type: "image/svg+xml" }));
    html("a", { href, download: `${name}.svg` }).click();
  };
  const save = html("button", { class: "save", click }, "Save as SVG");
  return html("figure", { "data-plot": name }, element, html("figcaption", {}, save, ...caption));
}
