// Builds elements. Text is always added as text, so no name can become markup.

import { capitalised, printable } from "page/compute/format.js";
import { shortName } from "page/data.js";

/** @type {<E extends Element>(element: E, attributes: Attributes, children: Children) => E} */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value || value === 0 || value === "")
      element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** @type {<K extends keyof HTMLElementTagNameMap>(tag: K, attributes?: Attributes, ...children: Children) => HTMLElementTagNameMap[K]} */
export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, ...children: Children) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} text Backticks in it mark code. */
export function prose(text) {
  const pieces = text.split("`").map(printable);
  return pieces.map((piece, position) => (position % 2 ? html("code", {}, piece) : piece));
}

/** @param {Phrase[]} sentences */
export const paragraph = (...sentences) =>
  html("p", {}, prose(sentences.filter(Boolean).join(" ")));

/** @type {(conclusion: Conclusion, attributes?: Attributes) => HTMLElement} */
export function conclusion({ headline, figures, next }, attributes = {}) {
  const lines = next === null ? figures : [...figures, { label: "next", text: next }];
  const items = lines.flatMap(({ label, text }, position) => [
    html("dt", { class: position === figures.length && "next" }, prose(label)),
    " ",
    html("dd", {}, prose(text)),
    " ",
  ]);
  const evidence = lines.length > 0 && html("dl", { class: "evidence" }, items);
  const lead = html("p", { class: "lead" }, prose(headline));
  return html("div", { class: "conclusion", ...attributes }, lead, " ", evidence);
}

/** @param {Child[]} children */
export const notice = (...children) => html("p", { class: "notice" }, children);

/** @param {Phrase[]} phrases */
export function notes(phrases) {
  const texts = phrases.filter((phrase) => phrase !== false);
  const bullets = texts.map((text) => html("li", {}, prose(capitalised(text))));
  return texts.length > 0 && html("ul", { class: "notes" }, bullets);
}

/** @param {Problem | string} problem Why a view is empty. A string has no cause or fix. */
export function lacking(problem) {
  const { what, cause, fix } = typeof problem === "string" ? { what: problem } : problem;
  const lines = [capitalised(what), cause && `Cause: ${cause}`, fix && `Fix: ${fix}`];
  const paragraphs = lines.map((line) => line && paragraph(line));
  return html("div", { class: "lacking" }, paragraphs);
}

/** @type {(id: string, title: Child | Child[], ...children: Children) => HTMLElement} */
export const section = (id, title, ...children) =>
  html("section", { id }, html("h2", {}, title), ...children);

/** @type {(name: string, width?: number) => HTMLElement} */
export function named(name, width = 46) {
  // A narrow column breaks a name between its words.
  const words = shortName(name, width).split(/(?<=::|[a-z]_)/);
  const breakable = words.flatMap((word, position) => [position > 0 && html("wbr"), word]);
  return html("span", { title: printable(name) }, breakable);
}

/** @param {Children} children */
export const controls = (...children) => html("div", { class: "controls" }, ...children);

/** @type {(id: string, label: string, text: string | null, onInput: (text: string) => void) => HTMLInputElement} */
export function searchBox(id, label, text, onInput) {
  const labels = { placeholder: label, "aria-label": label };
  const box = html("input", { id, type: "search", value: text, ...labels });
  box.addEventListener("input", () => onInput(box.value));
  return box;
}
