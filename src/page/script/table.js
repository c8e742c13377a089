// A table that can be searched, sorted and paged, and says how much of it is shown.

import { remember, setting } from "page/address.js";
import { html, named } from "page/dom.js";
import { count, display, plural, printable } from "page/format.js";
import { naturally } from "page/lists.js";

/** @import { Child } from "page/dom.js" */

/**
 * @template R
 * @typedef {object} Column
 * @property {string} name
 * @property {Style} [style] Text, if absent.
 * @property {(row: R) => Cell} [value] A column without one is a drawing.
 * @property {(row: R) => Child} [show]
 * @property {boolean} [wraps]
 */

/** How many rows "Show more" adds. */
const MORE_ROWS = 200;
/** With more, a narrow page has no room for the module. */
const MANY_COLUMNS = 10;
/** So few need no search. */
const FEW_ROWS = 3;

/**
 * @template R
 * @param {Column<R>} column
 * @param {R} row
 * @param {boolean} isNumeric
 */
function cell({ name, style = "text", value, show, wraps }, row, isNumeric) {
  if (!value) return html("td", { class: "chart" }, show?.(row));
  const own = value(row);
  if (isNumeric)
    return html("td", { class: "number", title: own }, show?.(row) ?? display(own, style));
  const text = () =>
    wraps ? printable(String(own)) : named(display(own, style), name === "module" ? 24 : 46);
  return html(
    "td",
    { class: wraps ? "wraps" : name === "module" ? "text module" : "text" },
    own !== null && (show?.(row) ?? text()),
  );
}

/**
 * @template R
 * @param {R[]} rows
 * @param {(row: R) => Cell} value
 * @param {boolean} isDescending
 */
function sorted(rows, value, isDescending) {
  const keyed = rows.map((row) => ({ row, key: value(row) }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const ascending =
      typeof a === "number" && typeof b === "number" ? a - b : naturally(String(a), String(b));
    return isDescending ? -ascending : ascending;
  });
  return keyed.map((own) => own.row);
}

/**
 * @template R
 * @param {{id: string, noun: string, rows: R[], columns: Column<R>[], first?: number, unlisted?: () => R[]}} options
 *   Only a search finds the unlisted rows.
 */
export function table({ id, noun, rows, columns: offered, first = 25, unlisted = () => [] }) {
  const example = (/** @type {Column<R>} */ { value }) => {
    const row = rows.findIndex((own) => value?.(own) !== null);
    return row < 0 ? null : value?.(rows[row]);
  };
  const columns = offered.filter((column) => !column.value || example(column) !== null);
  const isNumeric = columns.map((column) => typeof example(column) === "number");
  const searched = columns.filter((column, position) => column.value && !isNumeric[position]);
  const [searchKey, sortKey, rowsKey] = ["search", "sort", "rows"].map((name) => `${id}.${name}`);
  const [body, status] = [html("tbody"), html("span", { role: "status" })];
  const limit = () => Math.max(first, Number(setting(rowsKey)) || 0);
  /** @type {(name: string, value: string | null) => void} */
  const set = (name, value) => {
    remember({ [name]: value });
    fill();
  };
  const more = html(
    "button",
    { id: rowsKey, click: () => set(rowsKey, String(limit() + MORE_ROWS)) },
    "Show more",
  );

  const headings = columns.map(({ name, value }, position) => {
    const [usual, other] = isNumeric[position] ? ["-", "+"] : ["+", "-"];
    const click = () => set(sortKey, (setting(sortKey) === usual + name ? other : usual) + name);
    const label = printable(name);
    return html(
      "th",
      { scope: "col", class: isNumeric[position] ? "number" : name === "module" && name },
      value ? html("button", { click }, label) : label,
    );
  });

  function fill() {
    const wanted = (setting(searchKey) ?? "").toLowerCase();
    const matches = (/** @type {R} */ row) =>
      searched.some((own) =>
        String(own.value?.(row) ?? "")
          .toLowerCase()
          .includes(wanted),
      );
    const all = wanted ? [...rows, ...unlisted()] : rows;
    let found = wanted ? all.filter(matches) : all;
    const order = setting(sortKey) ?? "";
    columns.forEach(({ name, value }, position) => {
      headings[position].ariaSort =
        name === order.slice(1) ? (order[0] === "-" ? "descending" : "ascending") : null;
      if (value && name === order.slice(1)) found = sorted(found, value, order[0] === "-");
    });
    const shown = found.slice(0, limit());
    body.replaceChildren(
      ...shown.map((row) =>
        html(
          "tr",
          {},
          columns.map((own, at) => cell(own, row, isNumeric[at])),
        ),
      ),
    );
    const among = wanted ? `${found.length} that match, among ` : "";
    status.textContent =
      shown.length < all.length
        ? `Showing ${shown.length} of ${among}${count(all.length, noun)}. `
        : "";
    more.hidden = shown.length === found.length;
  }

  const search = html("input", {
    id: searchKey,
    type: "search",
    value: setting(searchKey),
    placeholder: `Search ${plural(noun)}`,
    "aria-label": `Search ${plural(noun)}`,
    input: (event) => set(searchKey, event.target.value || null),
  });
  fill();
  return html(
    "div",
    { class: columns.length > MANY_COLUMNS ? "table wide" : "table", id: `${id}-table` },
    searched.length > 0 &&
      (rows.length + unlisted().length > FEW_ROWS || setting(searchKey) !== null) &&
      search,
    html(
      "div",
      { class: "scroll" },
      html("table", {}, html("thead", {}, html("tr", {}, headings)), body),
    ),
    html("p", { class: "cut" }, status, more),
  );
}
