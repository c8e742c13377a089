// The bar that chooses the runs.

import { go, isFilter, state } from "page/address.js";
import { allRuns, data, instanceField } from "page/data.js";
import { html, link, notes } from "page/dom.js";
import { count, list, shortened } from "page/format.js";
import { unique } from "page/lists.js";

/** @import { Filter, Selected } from "page/selection.js" */

/** A number with more values is chosen by a range, and a longer list can be searched. */
const FEW_VALUES = 12;
const MAX_LISTED = 200;
const FIRST_CHIPS = 6;

const varies = (/** @type {Field} */ field) =>
  field.texts.length + Number(field.codes.includes(-1)) > 1;
const offered = data.fields.filter(varies);

/** The fields that have a chip: at first the config, status and factors, then features with few values. */
const pinned = new Set(
  unique([
    ...offered.filter((field) => ["config", "status"].includes(field.name) || field.is_factor),
    ...offered.filter((field) => field.kind === "feature" && field.texts.length <= FEW_VALUES),
    ...offered.filter((field) => field.kind === "feature"),
  ]).slice(0, FIRST_CHIPS),
);
/** @type {Field | null} */
let opened = null;
let sought = "";

/** @type {(field: Field, filter: Filter | undefined) => HTMLElement[]} */
function range(field, filter) {
  const numbers = field.numbers ?? [];
  /** @type {(end: "min" | "max", label: string, placeholder: number) => HTMLElement} */
  const input = (end, label, placeholder) => {
    const id = `${end}.${field.id}`;
    const change = (/** @type {{target: HTMLInputElement}} */ { target }) =>
      go({ [id]: target.value || null });
    const box = html("input", {
      id,
      type: "number",
      step: "any",
      value: filter?.[end],
      placeholder,
      change,
    });
    return html("label", { class: "range" }, label, box);
  };
  return [input("min", "from", numbers[0]), input("max", "to", numbers[numbers.length - 1])];
}

/** @type {(field: Field, filter: Filter | undefined) => HTMLElement[]} */
function checklist(field, filter) {
  const chosen = filter?.texts ?? [];
  /** @type {(id: string, text: string, checked: boolean, change: () => void) => HTMLElement} */
  const box = (id, text, checked, change) =>
    html(
      "label",
      { title: text },
      html("input", { id, type: "checkbox", checked, change }),
      shortened(text, 60),
    );
  const ofText = (/** @type {string} */ text) => {
    const toggled = () =>
      chosen.includes(text) ? chosen.filter((own) => own !== text) : [...chosen, text];
    return box(`in.${field.id}=${text}`, text, chosen.includes(text), () =>
      go({ [`in.${field.id}`]: toggled() }),
    );
  };
  const [boxes, missing] = [html("div"), `missing.${field.id}`];
  const fill = () => {
    const found = field.texts.filter((text) => text.toLowerCase().includes(sought.toLowerCase()));
    const hidden = found.length - MAX_LISTED;
    boxes.replaceChildren(
      ...unique([...found.slice(0, MAX_LISTED), ...chosen]).map(ofText),
      hidden > 0 ? `Search for the other ${hidden}.` : "",
    );
  };
  const input = () => {
    sought = search.value;
    fill();
  };
  const search = html("input", {
    id: `among.${field.id}`,
    type: "search",
    value: sought,
    "aria-label": "Search the values",
    placeholder: "Search",
    input,
  });
  fill();
  const takesMissing = filter?.takesMissing ?? false;
  const none = box(missing, "(no value)", takesMissing, () =>
    go({ [missing]: takesMissing ? null : "" }),
  );
  return [
    ...(field.texts.length > FEW_VALUES ? [search] : []),
    boxes,
    ...(field.codes.includes(-1) ? [none] : []),
  ];
}

/** @param {Filter} filter */
function described({ texts, takesMissing, min, max }) {
  const values = [
    ...texts.map((text) => shortened(text, 24)),
    ...(takesMissing ? ["no value"] : []),
  ];
  return [list(values, 3), min !== null && `from ${min}`, max !== null && `to ${max}`]
    .filter(Boolean)
    .join(" ");
}

/** @param {Field | null} field */
function open(field) {
  [opened, sought] = [field, ""];
  dispatchEvent(new Event("filtersopened"));
}

/** @type {(field: Field, filter: Filter | undefined) => HTMLElement} */
function chip(field, filter) {
  const isOpen = field === opened;
  const button = html(
    "button",
    {
      id: `chip.${field.id}`,
      class: filter && "active",
      "aria-expanded": String(isOpen),
      click: () => open(isOpen ? null : field),
    },
    shortened(field.id, 30) + (filter ? `: ${described(filter)}` : ""),
  );
  if (!isOpen) return html("div", { class: "chip" }, button);
  const isRange =
    field.numbers !== null && field.texts.length > FEW_VALUES && !filter?.texts.length;
  const cleared = Object.fromEntries(
    ["in", "missing", "min", "max"].map((kind) => [`${kind}.${field.id}`, null]),
  );
  const panel = html(
    "div",
    { class: "panel" },
    (isRange ? range : checklist)(field, filter),
    filter && link(cleared, "Clear"),
  );
  return html("div", { class: "chip" }, button, panel);
}

/** @param {Selected} selected */
export function filterBar({ filters, faults, runs, isWhole }) {
  const shown = unique([...pinned, ...filters.keys()]);
  const others = offered.filter((field) => !shown.includes(field));
  const change = () => {
    const field = others[adder.selectedIndex - 1];
    pinned.add(field);
    open(field);
  };
  const names = ["Filter by…", ...others.map((field) => shortened(field.id, 40))];
  const adder = html(
    "select",
    { id: "add-filter", "aria-label": "Add a filter", change },
    names.map((name) => html("option", {}, name)),
  );
  const instances = unique(runs.map((run) => instanceField.codes[run])).length;
  const cleared = Object.fromEntries(
    [...state().keys()].filter(isFilter).map((name) => [name, null]),
  );
  const size = isWhole
    ? `All ${count(runs.length, "run")} of ${count(instances, "instance")}`
    : `${runs.length} of ${count(allRuns.length, "run")}, ${instances} of ${count(instanceField.texts.length, "instance")}`;
  const left = data.fields_left_out;
  return [
    html(
      "div",
      { class: "controls" },
      shown.map((field) => chip(field, filters.get(field))),
      others.length > 0 && adder,
      html("span", { id: "selected", role: "status" }, size),
      filters.size + faults.length > 0 && link(cleared, "Clear the selection"),
    ),
    notes([
      ...faults,
      ...(left.length > 0
        ? [`to stay small, the page leaves out ${left.length} tags and features: ${list(left, 3)}`]
        : []),
    ]) || "",
  ];
}

export function closePanel() {
  const button = opened && `chip.${opened.id}`;
  const hadFocus = document.activeElement?.closest(".panel");
  if (opened) open(null);
  if (button && hadFocus) document.getElementById(button)?.focus();
}
