// Builds elements. Text is always added as text, so no name can become markup.

import { addressWith, go } from "page/address.js";
import { findFunction, functions, onlyNamed, qualified } from "page/data.js";
import { capitalised, printable, shortened } from "page/format.js";

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens to the event of its name.
 * @param {(Child | Child[])[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value || value === 0 || value === "")
      element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** @type {<K extends keyof HTMLElementTagNameMap>(tag: K, attributes?: Attributes, ...children: (Child | Child[])[]) => HTMLElementTagNameMap[K]} */
export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, ...children: (Child | Child[])[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} text In which backticks mark code. */
export const prose = (text) =>
  text
    .split("`")
    .map((piece, position) =>
      position % 2 ? html("code", {}, printable(piece)) : printable(piece),
    );

/** @param {string} text */
export const paragraph = (text) => html("p", {}, prose(text));

/** @param {string[]} items */
export const notes = (items) =>
  items.length > 0 &&
  html(
    "ul",
    { class: "notes" },
    items.map((item) => html("li", {}, prose(capitalised(item)))),
  );

/** @param {string} message Why a view is empty and how to fill it, perhaps in several lines. */
export function lacking(message) {
  const lines = message.split("\n").map((line) => line.trim());
  return html(
    "div",
    { class: "lacking" },
    lines.map((line) => paragraph(capitalised(line))),
  );
}

/** @type {(id: string, title: Child | Child[], ...children: (Child | Child[])[]) => HTMLElement} */
export const section = (id, title, ...children) =>
  html("section", { id }, html("h2", {}, title), ...children);

/** @type {(changes: import("page/address.js").Changes, ...children: Child[]) => HTMLElement} */
export const link = (changes, ...children) =>
  html("a", { href: addressWith(changes) }, ...children);

/** @type {(name: string, width?: number) => HTMLElement} */
export function named(name, width = 46) {
  // A narrow column breaks a name between its words.
  const words = shortened(name, width).split(/(?<=::|[a-z]_)/);
  return html(
    "span",
    { title: printable(name) },
    words.flatMap((word, at) => [at > 0 && html("wbr"), word]),
  );
}

/** @param {string} name */
export const instanceLink = (name) => link({ view: "instance", instance: name }, named(name));

/** @param {number} position */
export const functionLink = (position) =>
  link(
    { view: "function", function: functions[position].qualified },
    named(functions[position].name),
  );

/**
 * An answer may fold builds together under one name. If that is not one function of the ranking, it is
 * searched for.
 * @param {string} name
 * @param {Cell} module
 */
export function labelLink(name, module) {
  const position = findFunction(qualified(name, module)) ?? onlyNamed(name);
  return position === undefined
    ? link({ view: "overview", "ranking.search": name }, named(name))
    : functionLink(position);
}

/**
 * A drop-down list that sets `name` in the address.
 * @param {string} label
 * @param {string} name
 * @param {string[]} values
 * @param {string} chosen
 * @param {(value: string) => import("page/address.js").Changes} [changes]
 */
export function choice(label, name, values, chosen, changes = (value) => ({ [name]: value })) {
  const options = values.map((value) =>
    html("option", { selected: value === chosen }, shortened(value, 60)),
  );
  const change = (/** @type {{target: HTMLSelectElement}} */ { target }) =>
    go(changes(values[target.selectedIndex]));
  return html("label", {}, `${label} `, html("select", { id: `choose-${name}`, change }, options));
}

/** @param {Child[]} children */
export const controls = (...children) => html("div", { class: "controls" }, children);
