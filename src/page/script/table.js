// A table that can be searched, sorted and paged, and says how much of it is shown.

import { remember, setting } from "page/address.js";
import { count, display, plural, printable } from "page/compute/format.js";
import { naturally } from "page/compute/lists.js";
import { html, named, prose, searchBox } from "page/dom.js";

/** How many rows "Show more" adds. */
const MORE_ROWS = 200;
/** A table with more columns hides the module on a narrow page. */
const MANY_COLUMNS = 10;
/** A table needs more rows than this to get a search box. */
const FEW_ROWS = 3;

/** @type {<R>(column: Column<R>, row: R, isNumeric: boolean) => HTMLElement} */
function cellElement({ name, style = "text", value, show, wraps }, row, isNumeric) {
  if (!value) return html("td", { class: "chart" }, show?.(row));
  const cell = value(row);
  if (isNumeric)
    return html("td", { class: "number", title: cell }, show?.(row) ?? display(cell, style));
  const text = () =>
    wraps ? printable(String(cell)) : named(display(cell, style), name === "module" ? 24 : 46);
  const kind = wraps ? "wraps" : name === "module" ? "text module" : "text";
  return html("td", { class: kind }, cell !== null && (show?.(row) ?? text()));
}

/** @type {<R>(rows: R[], keyOf: (row: R) => Cell, isDescending: boolean) => R[]} */
function sorted(rows, keyOf, isDescending) {
  const keyed = rows.map((row) => ({ row, key: keyOf(row) }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const ascending =
      typeof a === "number" && typeof b === "number" ? a - b : naturally(String(a), String(b));
    return isDescending ? -ascending : ascending;
  });
  return keyed.map(({ row }) => row);
}

/** @type {<R>(columns: Column<R>[]) => Child} */
function meanings(columns) {
  const items = columns.flatMap(({ name, about }) =>
    about ? [html("dt", {}, printable(name)), html("dd", {}, prose(about))] : [],
  );
  return (
    items.length > 0 &&
    html("dl", { class: "meanings", "aria-label": "What the columns mean" }, items)
  );
}

/**
 * @template R
 * @param {{id: string, noun: string, rows: R[], columns: Column<R>[], first?: number, unlisted?: () => R[]}} options
 *   It shows `first` rows at first. Only a search finds the `unlisted` rows.
 */
export function table({ id, noun, rows, columns: offered, first = 25, unlisted = () => [] }) {
  const firstCell = (/** @type {Column<R>} */ { value }) => {
    const position = rows.findIndex((row) => value?.(row) !== null);
    return position < 0 ? null : value?.(rows[position]);
  };
  const columns = offered.filter((column) => !column.value || firstCell(column) !== null);
  const isNumeric = columns.map((column) => typeof firstCell(column) === "number");
  const searched = columns.flatMap(({ value }, position) =>
    isNumeric[position] ? [] : (value ?? []),
  );
  const [searchKey, sortKey, rowsKey] = ["search", "sort", "rows"].map((name) => `${id}.${name}`);
  const [body, status] = [html("tbody"), html("span", { role: "status" })];
  const limit = () => Math.max(first, Number(setting(rowsKey)) || 0);
  /** @type {(key: string, text: string) => void} */
  const set = (key, text) => {
    remember({ [key]: text || null });
    fill();
  };
  const showMore = () => set(rowsKey, String(limit() + MORE_ROWS));
  const more = html("button", { id: rowsKey, click: showMore }, "Show more");

  const headings = columns.map(({ name, value, about }, position) => {
    const [usual, reversed] = isNumeric[position] ? ["-", "+"] : ["+", "-"];
    const click = () => set(sortKey, (setting(sortKey) === usual + name ? reversed : usual) + name);
    const label = value ? html("button", { click }, printable(name)) : printable(name);
    const kind = isNumeric[position] ? "number" : name === "module" && name;
    return html("th", { scope: "col", class: kind, title: about }, label);
  });
  /** @param {R} row */
  const rowElement = (row) => {
    const cells = columns.map((column, position) => cellElement(column, row, isNumeric[position]));
    return html("tr", {}, cells);
  };

  function fill() {
    const wanted = (setting(searchKey) ?? "").trim().toLowerCase();
    const matches = (/** @type {R} */ row) =>
      searched.some((cellOf) => `${cellOf(row) ?? ""}`.toLowerCase().includes(wanted));
    const all = wanted ? [...rows, ...unlisted()] : rows;
    let found = wanted ? all.filter(matches) : all;
    const order = setting(sortKey) ?? "";
    columns.forEach(({ name, value }, position) => {
      headings[position].ariaSort =
        name === order.slice(1) ? (order[0] === "-" ? "descending" : "ascending") : null;
      if (value && name === order.slice(1)) found = sorted(found, value, order[0] === "-");
    });
    const shown = found.slice(0, limit());
    body.replaceChildren(...shown.map(rowElement));
    const among = wanted ? `${found.length} that match, among ` : "";
    const size = `Showing ${shown.length} of ${among}${count(all.length, noun)}. `;
    status.textContent = shown.length < all.length ? size : "";
    more.hidden = shown.length === found.length;
  }

  fill();
  const needsSearch = rows.length + unlisted().length > FEW_ROWS || setting(searchKey) !== null;
  const element = html("table", {}, html("thead", {}, html("tr", {}, headings)), body);
  const search = (/** @type {string} */ text) => set(searchKey, text);
  return html(
    "div",
    { class: columns.length > MANY_COLUMNS ? "table wide" : "table", id: `${id}-table` },
    searched.length > 0 &&
      needsSearch &&
      searchBox(searchKey, `Search ${plural(noun)}`, setting(searchKey), search),
    html("div", { class: "scroll" }, element),
    html("p", { class: "cut" }, status, more),
    meanings(columns),
  );
}
