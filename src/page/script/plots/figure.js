// Figures. One is drawn once its width is known, and again as a file that stands alone.

import { onWhitePaper } from "page/colours.js";
import { capitalised, shortened } from "page/compute/format.js";
import { shortName } from "page/data.js";
import { html, svg } from "page/dom.js";
import { FONT, LINE_HEIGHT, textBlock, wrapped } from "page/plots/text.js";
import { selectionInWords } from "page/selected.js";

/** A saved figure has room for names of this many characters. Longer ones are spelled out below it. */
const SAVED_NAME_LENGTH = 60;
const LEAST_SAVED_WIDTH = 480;
const SAVED_WARNINGS = 3;
const PADDING = 12;
const TITLE_SCALE = 1.25;

/** @type {{holder: HTMLElement, draw: Figure["draw"]}[]} */
const waiting = [];

/** @type {(size: number[], attributes: Attributes, ...children: Children) => SVGElement} */
export function drawing([width, height], attributes, ...children) {
  const frame = { viewBox: `0 0 ${width} ${height}`, width, height };
  return svg("svg", { ...frame, ...FONT, ...attributes }, ...children);
}

/** @type {(width: number) => Sheet} */
const screenSheet = (width) => ({ width, isSaved: false, label: shortName, cut: shortened });

/** Call it once the new figures are in the page. */
export function drawFigures() {
  const figures = waiting.splice(0).filter(({ holder }) => holder.isConnected);
  // Reading all the widths first needs only one layout.
  const widths = figures.map(({ holder }) => holder.clientWidth);
  figures.forEach(({ holder, draw }, index) => holder.append(draw(screenSheet(widths[index]))));
}

/**
 * The drawing under its title and the selection, and above its conclusion, its caption, its notes and any names that it cuts.
 * @type {(options: Figure, width: number, captions: string[]) => SVGElement}
 */
function standalone({ title, draw }, width, captions) {
  /** @type {Map<string, string>} The names that were cut, by their short forms. */
  const wholeNames = new Map();
  /** @type {Sheet["cut"]} */
  const cut = (name, length) => {
    let short = shortened(name, length);
    if (short === shortened(name, Infinity)) return short;
    for (let number = 2; (wholeNames.get(short) ?? name) !== name; number++)
      short = `${shortened(name, length - 4)} #${number}`;
    wholeNames.set(short, name);
    return short;
  };
  const label = (/** @type {string} */ name) => cut(name, SAVED_NAME_LENGTH);
  const body = draw({ width, isSaved: true, label, cut });
  const [bodyWidth, bodyHeight] = ["width", "height"].map((name) =>
    Number(body.getAttribute(name)),
  );
  const fullWidth = Math.max(LEAST_SAVED_WIDTH, bodyWidth);
  let y = PADDING;
  /** @type {(height: number) => string} */
  const place = (height) => `translate(${PADDING} ${(y += height + 6) - height - 6})`;
  /** @type {(texts: string[], scale?: number) => SVGElement} */
  const block = (texts, scale = 1) => {
    // The reader's font may be a little wider.
    const lines = texts.flatMap((text) => wrapped(text, (0.95 * fullWidth) / scale));
    const transform = `${place(lines.length * LINE_HEIGHT * scale)} scale(${scale})`;
    return textBlock(lines, { transform });
  };
  const parts = [
    block([title], TITLE_SCALE),
    block([selectionInWords()]),
    svg("g", { transform: place(bodyHeight) }, body),
    block([...captions, ...Array.from(wholeNames, ([short, name]) => `${short} is ${name}`)]),
  ];
  const size = [fullWidth + 2 * PADDING, y + PADDING];
  const paper = svg("rect", { width: size[0], height: size[1], fill: "#ffffff" });
  const whole = drawing(size, {}, paper, parts);
  for (const element of [whole, ...whole.querySelectorAll("[fill], [stroke]")]) {
    for (const paint of element.attributes)
      if (["fill", "stroke"].includes(paint.name)) paint.value = onWhitePaper(paint.value);
  }
  return whole;
}

/** @param {Element | null} section The headline and the figures of its conclusion, if it has one. */
function conclusionLines(section) {
  const parts = section?.querySelectorAll(".conclusion :is(.lead, dt:not(.next))") ?? [];
  return Array.from(parts, (part) =>
    part.matches("dt")
      ? `${capitalised(part.textContent ?? "")}: ${part.nextElementSibling?.textContent}.`
      : `${part.textContent}.`,
  );
}

/** @type {(options: Figure, ...caption: Children) => HTMLElement} */
export function figure(options, ...caption) {
  const [holder, words] = [html("div", { class: "drawing" }), html("span", {}, ...caption)];
  waiting.push({ holder, draw: options.draw });
  const click = () => {
    const listed = holder.closest("section")?.querySelectorAll(".notes li") ?? [];
    const caveats = (options.caveats?.() ?? []).filter((phrase) => phrase !== false);
    const warnings = [...document.querySelectorAll("#warnings td:first-child")].slice(
      0,
      SAVED_WARNINGS,
    );
    const notes = [
      ...Array.from(listed, (note) => note.textContent),
      ...caveats.map((caveat) => capitalised(caveat.replaceAll("`", ""))),
      ...warnings.map((warning) => `Warning: ${warning.textContent}`),
    ];
    const captions = [
      ...conclusionLines(holder.closest("section")),
      words.textContent ?? "",
      ...Array.from(new Set(notes), (note) => `${note}.`),
    ];
    const whole = standalone(options, holder.clientWidth, captions);
    const file = new Blob([new XMLSerializer().serializeToString(whole)], {
      type: "image/svg+xml",
    });
    html("a", { href: URL.createObjectURL(file), download: `${options.name}.svg` }).click();
  };
  const save = html("button", { class: "save", click }, "Save as SVG");
  return html("figure", { "data-plot": options.name }, holder, html("figcaption", {}, save, words));
}
