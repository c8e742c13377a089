// Links and drop-down lists, which change the address.

import { addressWith, go } from "page/address.js";
import { qualified, shortened } from "page/compute/format.js";
import { findFolded, findFunction, functions } from "page/data.js";
import { html, named } from "page/dom.js";

/**
 * A search or a sort changes the address without drawing the page again. So a link applies its changes
 * to the address as it is when the link is used.
 * @type {(changes: Changes, ...children: Child[]) => HTMLElement}
 */
export function link(changes, ...children) {
  const renew = () => element.setAttribute("href", addressWith(changes));
  /** @param {MouseEvent} event */
  const click = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return renew();
    event.preventDefault();
    go(changes);
  };
  const attributes = { href: addressWith(changes), pointerenter: renew, focus: renew, click };
  /** @type {HTMLElement} */
  const element = html("a", attributes, ...children);
  return element;
}

/** @type {(instance: string, text?: string) => HTMLElement} */
export const instanceLink = (instance, text = instance) =>
  link({ view: "instance", instance }, named(text));

/** @type {(position: number, name?: string) => HTMLElement} */
export const functionLink = (position, name = functions[position].name) =>
  link({ view: "function", function: functions[position].label }, named(name));

/**
 * A name in an answer may stand for several functions of the ranking. Its link then searches for it.
 * @type {(name: string, module: Cell) => HTMLElement}
 */
export function labelLink(name, module) {
  const position = findFunction(qualified(name, module)) ?? findFolded(name);
  return position === undefined
    ? link({ view: "overview", "ranking.search": name }, named(name))
    : functionLink(position, name);
}

/**
 * A drop-down list that sets the parameter `name` in the address.
 * @type {(label: string, name: string, texts: string[], chosen: string, changes?: (text: string) => Changes) => HTMLElement}
 */
export function choice(label, name, texts, chosen, changes) {
  const options = texts.map((text) =>
    html("option", { selected: text === chosen }, shortened(text, 60)),
  );
  const select = html("select", { id: `choose-${name}` }, options);
  const changesFor = changes ?? ((text) => ({ [name]: text }));
  select.addEventListener("change", () => go(changesFor(texts[select.selectedIndex])));
  return html("label", {}, `${label} `, select);
}

/** @type {(label: string, name: string, fields: Field[], chosen: Field) => HTMLElement} */
export function fieldChoice(label, name, fields, chosen) {
  const ids = fields.map((field) => field.id);
  return choice(label, name, ids, chosen.id);
}
