// Drawings that stand alone, and saving them as files.

import { INK } from "page/colours.js";
import { html, svg } from "page/dom.js";

/** @import { Attributes, Child } from "page/dom.js" */

/** Of a drawing's text. */
export const CHARACTER_WIDTH = 6.7;

/** @type {(size: number[], attributes: Attributes, ...children: (Child | Child[])[]) => SVGElement} */
export function drawing([width, height], attributes, ...children) {
  const font = {
    "font-family": "DejaVu Sans Mono, Menlo, Consolas, monospace",
    "font-size": 11,
    fill: INK,
  };
  return svg(
    "svg",
    {
      class: "drawing whole",
      viewBox: `0 0 ${width} ${height}`,
      width,
      height,
      ...font,
      ...attributes,
    },
    ...children,
  );
}

/** @param {Element} element */
export const markupOf = (element) => new XMLSerializer().serializeToString(element);

/**
 * @param {string} name Of its file.
 * @param {Element} element
 * @param {() => string | Promise<string>} markup
 * @param {(Child | Child[])[]} caption
 */
export function figure(name, element, markup, ...caption) {
  const click = async () => {
    const href = URL.createObjectURL(new Blob([await markup()], { type: "image/svg+xml" }));
    html("a", { href, download: `${name}.svg` }).click();
  };
  const save = html("button", { class: "save", click }, "Save as SVG");
  return html("figure", { "data-plot": name }, element, html("figcaption", {}, save, ...caption));
}
