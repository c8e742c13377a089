// Text in drawings.

import { INK } from "page/colours.js";
import { printable } from "page/compute/format.js";
import { html, svg } from "page/dom.js";

const FAMILY = "Helvetica, Arial, Liberation Sans, sans-serif";
export const FONT = { "font-family": FAMILY, "font-size": 12, fill: INK };
export const LINE_HEIGHT = 15;

const ruler = /** @type {CanvasRenderingContext2D} */ (html("canvas").getContext("2d"));
ruler.font = `12px ${FAMILY}`;

/** @param {string} text */
export const widthOf = (text) => ruler.measureText(text).width;

/** @param {string[]} texts */
export const widest = (texts) => texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);

/**
 * Breaks a text between its words, and inside a word that is longer than a line.
 * @type {(text: string, width: number) => string[]}
 */
export function wrapped(text, width) {
  const words = printable(text).split(/(?<= )/);
  const lines = [""];
  for (const piece of words.flatMap((word) => (widthOf(word) > width ? [...word] : [word]))) {
    if (widthOf((lines.at(-1) + piece).trimEnd()) > width) lines.push("");
    lines[lines.length - 1] += piece;
  }
  return lines.map((line) => line.trim()).filter(Boolean);
}

/**
 * Lines of text, of which the first starts at the origin.
 * @type {(lines: string[], attributes: Attributes) => SVGElement}
 */
export function textBlock(lines, attributes) {
  const texts = lines.map((line, row) => svg("text", { y: LINE_HEIGHT * row + 11 }, line));
  return svg("g", attributes, texts);
}
