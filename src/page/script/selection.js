// Which runs the filters in the address select, and the SQL condition that selects the same.

import { isFilter, state } from "page/address.js";
import { allRuns, configField, findField, instanceField } from "page/data.js";
import { unique } from "page/lists.js";

/**
 * @typedef {object} Filter
 * @property {Field} field
 * @property {string[]} texts
 * @property {boolean} takesMissing
 * @property {number | null} min
 * @property {number | null} max
 */

/** @param {Filter} filter */
const listsValues = (filter) => filter.texts.length > 0 || filter.takesMissing;

/** @param {Filter} filter */
function runTest(filter) {
  const { field, texts, takesMissing, min, max } = filter;
  const wanted = new Set(texts);
  const allowed = field.texts.map((text, code) => {
    const number = field.numbers?.[code] ?? 0;
    return (
      (!listsValues(filter) || wanted.has(text)) &&
      number >= (min ?? number) &&
      number <= (max ?? number)
    );
  });
  return (/** @type {number} */ run) =>
    allowed[field.codes[run]] ?? (takesMissing && min === null && max === null);
}

/** @param {string} text */
const literal = (text) => `'${text.replaceAll("'", "''")}'`;

/** @type {(column: string, texts: string[]) => string} */
const among = (column, texts) =>
  texts.length === 1
    ? `${column} = ${literal(texts[0])}`
    : `${column} IN (${texts.map(literal).join(", ")})`;

/** @type {(filter: Filter) => string} */
function conditionOf(filter) {
  const { field, texts, takesMissing, min, max } = filter;
  // A factor that is no tag has no column, and neither has a feature that shares its name with a tag.
  const owner =
    field.kind === "factor"
      ? configField
      : field.kind === "feature" && !field.column && instanceField;
  if (owner) {
    const names = unique(
      allRuns.filter(runTest(filter)).map((run) => owner.texts[owner.codes[run]]),
    );
    return conditionOf({ field: owner, texts: names, takesMissing: false, min: null, max: null });
  }
  /** @type {(text: string, value: string) => string} */
  const tests = (text, value) => {
    const listed = [
      ...(texts.length > 0 ? [among(text, texts)] : []),
      ...(takesMissing ? [`${value} IS NULL`] : []),
    ];
    const parts = listed.length === 2 ? [`(${listed.join(" OR ")})`] : listed;
    if (min !== null) parts.push(`${value} >= ${min}`);
    if (max !== null) parts.push(`${value} <= ${max}`);
    return parts.join(" AND ") || "0";
  };
  if (field.column) return tests(field.column, field.column);
  if (field.kind === "run")
    return `run_id IN (SELECT run_id FROM runs WHERE ${tests(field.name, field.name)})`;
  const joined = `runs AS r LEFT JOIN tags AS t ON t.run_id = r.run_id AND t.name = ${literal(field.name)}`;
  return `run_id IN (SELECT r.run_id FROM ${joined} WHERE ${tests("t.text", "t.value")})`;
}

/** What the address selects, and what of it this page cannot follow. */
export function readSelection() {
  /** @type {Map<Field, Filter>} */
  const filters = new Map();
  /** @type {string[]} */
  const faults = [];
  for (const [key, value] of [...state()].filter(([name]) => isFilter(name))) {
    const [kind, id] = [key.slice(0, key.indexOf(".")), key.slice(key.indexOf(".") + 1)];
    const field = findField(id);
    if (!field) {
      faults.push(
        `the link filters by \`${id}\`, which this page does not have, so that filter is ignored`,
      );
      continue;
    }
    if (
      (kind === "min" || kind === "max") &&
      !(field.numbers && value.trim() && Number.isFinite(Number(value)))
    ) {
      faults.push(
        `the link limits \`${id}\` to \`${value}\`, but both must be numbers, so that limit is ignored`,
      );
      continue;
    }
    const filter = filters.get(field) ?? {
      field,
      texts: [],
      takesMissing: false,
      min: null,
      max: null,
    };
    filters.set(field, filter);
    if (kind === "min" || kind === "max") filter[kind] = Number(value);
    else if (kind === "missing") filter.takesMissing = true;
    else filter.texts.push(value);
    if (kind === "in" && !field.texts.includes(value))
      faults.push(`no run has \`${value}\` as its \`${id}\``);
  }
  const tests = [...filters.values()].map(runTest);
  const has = allRuns.map((run) => tests.every((test) => test(run)));
  const runs = allRuns.filter((run) => has[run]);
  const condition = [...filters.values()].map(conditionOf).join(" AND ");
  return {
    filters,
    faults: unique(faults),
    has,
    runs,
    condition,
    isWhole: runs.length === allRuns.length,
  };
}

/** @typedef {ReturnType<typeof readSelection>} Selected */
