// The bar that selects the runs.

import { go, state } from "page/address.js";
import { list, shortened, unquotedName } from "page/compute/format.js";
import { unique } from "page/compute/lists.js";
import { isFilter } from "page/compute/selection.js";
import { data } from "page/data.js";
import { controls, html, notes, prose, searchBox } from "page/dom.js";
import { choice, link } from "page/links.js";
import { filterInWords, selectionSize, timing } from "page/selected.js";

/** With more values, a numeric field gets a range and any other field gets a search box. */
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
let openField = null;
let searchText = "";

/** @type {(names: string[]) => Changes} */
const removing = (names) => Object.fromEntries(names.map((name) => [name, null]));

/** @param {Field} field */
const keysOf = (field) => ["in", "missing", "min", "max"].map((kind) => `${kind}.${field.id}`);

/** @type {(fields: Field[], text: string) => HTMLElement} */
export const clearingLink = (fields, text) => link(removing(fields.flatMap(keysOf)), text);

/** @type {(field: Field, filter: Filter | undefined) => Child[]} */
function range(field, filter) {
  const numbers = field.numbers ?? [];
  /** @type {(end: "min" | "max", label: string, placeholder: number) => HTMLElement} */
  const limit = (end, label, placeholder) => {
    const [id, value] = [`${end}.${field.id}`, filter?.[end]];
    const input = html("input", { id, type: "number", step: "any", value, placeholder });
    input.addEventListener("change", () => go({ [id]: input.value || null }));
    return html("label", { class: "range" }, label, input);
  };
  return [limit("min", "from", numbers[0]), limit("max", "to", numbers[numbers.length - 1])];
}

/**
 * Links to the ranges of a number that the page has tests for.
 * @param {Field} field
 */
function quarters(field) {
  const subsets = data.subsets.filter((subset) => data.fields[subset.field] === field);
  const isListed = field.texts.length <= FEW_VALUES;
  const links = subsets.flatMap(({ codes }) => {
    const [min, max] = codes.map((code) => String(field.numbers?.[code]));
    const changes = {
      ...removing(keysOf(field)),
      [`min.${field.id}`]: min,
      [`max.${field.id}`]: max,
    };
    return !field.numbers || field.is_factor || (isListed && min === max)
      ? []
      : link(changes, `${min} to ${max}`);
  });
  return (
    links.length > 0 && html("div", { class: "quarters" }, "Quarters of the instances:", links)
  );
}

/** @type {(id: string, text: string, checked: boolean, change: () => void) => HTMLElement} */
function checkbox(id, text, checked, change) {
  const input = html("input", { id, type: "checkbox", checked, change });
  return html("label", { title: text }, input, shortened(text, 60));
}

/** @type {(field: Field, filter: Filter | undefined) => Child[]} */
function checklist(field, filter) {
  const { texts: chosen = [], takesMissing = false } = filter ?? {};
  const [inKey, missingKey] = [`in.${field.id}`, `missing.${field.id}`];
  const textCheckbox = (/** @type {string} */ text) => {
    const isChosen = chosen.includes(text);
    const toggled = () => (isChosen ? chosen.filter((other) => other !== text) : [...chosen, text]);
    // A browser scrolls to the element whose id is the address, so no id looks like one.
    return checkbox(`tick ${inKey} ${text}`, text, isChosen, () => go({ [inKey]: toggled() }));
  };
  const checkboxes = html("div");
  const fill = () => {
    const wanted = searchText.trim().toLowerCase();
    const found = field.texts.filter((text) => text.toLowerCase().includes(wanted));
    const hidden = found.length - MAX_LISTED;
    checkboxes.replaceChildren(
      ...unique([...found.slice(0, MAX_LISTED), ...chosen]).map(textCheckbox),
      hidden > 0 ? `Search for the other ${hidden}.` : "",
    );
  };
  fill();
  const search = searchBox(`among.${field.id}`, "Search the values", searchText, (text) => {
    searchText = text;
    fill();
  });
  search.placeholder = "Search";
  const toggleMissing = () => go({ [missingKey]: takesMissing ? null : "" });
  return [
    field.texts.length > FEW_VALUES && search,
    checkboxes,
    field.codes.includes(-1) && checkbox(missingKey, "(no value)", takesMissing, toggleMissing),
  ];
}

/** @param {string[]} choices */
const brief = (choices) =>
  list(
    choices.map((text) => shortened(text, 24)),
    3,
  );

/** @param {Field | null} field */
function openPanel(field) {
  [openField, searchText] = [field, ""];
  dispatchEvent(new Event("filtersopened"));
}

export function closePanel() {
  if (!openField) return;
  const [chipId, hadFocus] = [`chip.${openField.id}`, document.activeElement?.closest(".panel")];
  openPanel(null);
  if (hadFocus) document.getElementById(chipId)?.focus();
}

/** @type {(field: Field, filter: Filter | undefined) => HTMLElement} */
function panel(field, filter) {
  const isRange =
    field.numbers !== null && field.texts.length > FEW_VALUES && !filter?.texts.length;
  const inputs = isRange ? range(field, filter) : checklist(field, filter);
  const remove = () => {
    pinned.delete(field);
    openField = null;
    go(removing(keysOf(field)));
    document.getElementById("add-filter")?.focus();
  };
  const actions = controls(
    filter && clearingLink([field], "Clear"),
    html("button", { id: "remove-filter", click: remove }, "Remove"),
  );
  return html("div", { class: "panel" }, inputs, quarters(field), actions);
}

/** @type {(field: Field, filter: Filter | undefined) => HTMLElement} */
function chip(field, filter) {
  const isOpen = field === openField;
  const attributes = {
    id: `chip.${field.id}`,
    class: filter && "active",
    "aria-expanded": String(isOpen),
    click: () => openPanel(isOpen ? null : field),
  };
  const text = shortened(field.id, 30) + (filter ? `: ${filterInWords(filter, brief)}` : "");
  const button = html("button", attributes, text);
  return html("div", { class: "chip" }, button, isOpen && panel(field, filter));
}

/** @param {Field[]} fields Those that have no chip yet. */
function chipAdder(fields) {
  const names = ["Filter by…", ...fields.map((field) => shortened(field.id, 40))];
  const options = names.map((name) => html("option", {}, name));
  const select = html("select", { id: "add-filter", "aria-label": "Add a filter" }, options);
  const add = () => {
    const field = fields[select.selectedIndex - 1];
    if (!field) return;
    pinned.add(field);
    openPanel(field);
    document.getElementById(`chip.${field.id}`)?.focus();
  };
  const button = html("button", { id: "add-chosen", hidden: true, click: add }, "Add");
  // A key moves the choice of a closed list, which must not add a chip at each step.
  let isKeyDown = false;
  select.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !button.hidden) {
      event.preventDefault();
      return add();
    }
    isKeyDown = event.key !== "Enter";
  });
  for (const name of ["keyup", "mousedown"])
    select.addEventListener(name, () => (isKeyDown = false));
  select.addEventListener("change", () => {
    if (isKeyDown) button.hidden = select.selectedIndex === 0;
    else add();
  });
  return html("span", { class: "adder" }, select, button);
}

/** No selection changes it. */
function clockChoice() {
  const { clock } = timing();
  if (clock === null) return null;
  const clocks = data.timings.flatMap((other) => other.clock ?? []);
  const labels = clocks.map(unquotedName);
  const changes = (/** @type {string} */ label) => ({ clock: clocks[labels.indexOf(label)].words });
  const control =
    labels.length > 1
      ? choice("Clock", "clock", labels, unquotedName(clock), changes)
      : prose(`Clock: ${clock.words}`);
  return html("span", { id: "clock" }, control);
}

/** @param {Selected} selected */
export function filterBar(selected) {
  const { filters, warnings } = selected;
  const shown = unique([...pinned, ...filters.keys()]);
  const others = offered.filter((field) => !shown.includes(field));
  const bar = controls(
    shown.map((field) => chip(field, filters.get(field))),
    others.length > 0 && chipAdder(others),
  );
  // It has its own row, so that the rest of the page stays still when its text changes.
  const status = controls(
    html("span", { id: "selected", role: "status" }, selectionSize(selected)),
    filters.size + warnings.length > 0 &&
      link(removing([...state().keys()].filter(isFilter)), "Clear the selection"),
    clockChoice(),
  );
  const leftOut = data.fields_left_out;
  const sizeNote = `to stay small, the page leaves out ${leftOut.length} tags and features: ${list(leftOut, 3)}`;
  return [bar, status, notes([...warnings, leftOut.length > 0 && sizeNote]) || ""];
}
