// The runs that the filters of an address select, and the SQL condition that selects the same runs.

import { unique } from "page/compute/lists.js";
import { codeOf, textOf } from "page/compute/runs.js";

/** @param {string} name Of a parameter in the address. */
export const isFilter = (name) => /^(in|missing|min|max)\./.test(name);

/** @type {(runs: Run[], filter: Filter) => Run[]} */
function applyFilter(runs, { field, texts, takesMissing, min = -Infinity, max = Infinity }) {
  const [wanted, takesAnyText] = [new Set(texts), texts.length === 0 && !takesMissing];
  const isAllowed = field.texts.map((text, code) => {
    const number = field.numbers?.[code] ?? 0;
    return number >= min && number <= max && (takesAnyText || wanted.has(text));
  });
  const allowsMissing = takesMissing && min === -Infinity && max === Infinity;
  return runs.filter((run) => isAllowed[codeOf(field, run)] ?? allowsMissing);
}

/** @param {string} text */
const literal = (text) => `'${text.replaceAll("'", "''")}'`;

/** @type {(filter: Filter, textColumn: string, valueColumn?: string) => string} */
function columnCondition({ texts, takesMissing, min, max }, textColumn, valueColumn = textColumn) {
  const literals = texts.map(literal).join(", ");
  const choices = [];
  if (texts.length === 1) choices.push(`${textColumn} = ${literals}`);
  if (texts.length > 1) choices.push(`${textColumn} IN (${literals})`);
  if (takesMissing) choices.push(`${valueColumn} IS NULL`);
  const terms = choices.length > 1 ? [`(${choices.join(" OR ")})`] : choices;
  if (min !== undefined) terms.push(`${valueColumn} >= ${min}`);
  if (max !== undefined) terms.push(`${valueColumn} <= ${max}`);
  return terms.join(" AND ") || "0";
}

/** @type {(filter: Filter, fields: Field[], allRuns: Run[]) => string} */
function conditionOf(filter, fields, allRuns) {
  const { kind, name, column } = filter.field;
  // SQL has no column for a factor that is not a tag, or for a feature that is named like a tag.
  // The condition lists the matching configs or instances instead.
  if (kind === "factor" || (kind === "feature" && !column)) {
    const [instanceField, configField] = fields;
    const field = kind === "factor" ? configField : instanceField;
    const names = unique(applyFilter(allRuns, filter).flatMap((run) => textOf(field, run) ?? []));
    return conditionOf({ field, texts: names }, fields, allRuns);
  }
  if (column) return columnCondition(filter, column);
  if (kind === "run")
    return `run_id IN (SELECT run_id FROM runs WHERE ${columnCondition(filter, name)})`;
  const joined = `runs AS r LEFT JOIN tags AS t ON t.run_id = r.run_id AND t.name = ${literal(name)}`;
  return `run_id IN (SELECT r.run_id FROM ${joined} WHERE ${columnCondition(filter, "t.text", "t.value")})`;
}

/**
 * @param {string[][]} parameters The names and values in the address.
 * @param {Field[]} fields
 */
function parseFilters(parameters, fields) {
  /** @type {Map<Field, Filter>} */
  const filters = new Map();
  const warnings = [];
  for (const [key, text] of parameters.filter(([name]) => isFilter(name))) {
    const [kind, id] = [key.slice(0, key.indexOf(".")), key.slice(key.indexOf(".") + 1)];
    const field = fields.find((candidate) => candidate.id === id);
    const isLimit = kind === "min" || kind === "max";
    if (!field) {
      warnings.push(
        `the link filters by \`${id}\`, which this page does not have, so that filter is ignored`,
      );
    } else if (isLimit && !(field.numbers && text.trim() && Number.isFinite(Number(text)))) {
      warnings.push(
        `the link limits \`${id}\` to \`${text}\`, but both must be numbers, so that limit is ignored`,
      );
    } else {
      const filter = filters.get(field) ?? { field, texts: [] };
      filters.set(field, filter);
      if (isLimit) filter[kind] = Number(text);
      else if (kind === "missing") filter.takesMissing = true;
      else filter.texts.push(text);
      if (kind === "in" && !field.texts.includes(text))
        warnings.push(`no run has \`${text}\` as its \`${id}\``);
    }
  }
  return { filters, warnings: unique(warnings) };
}

/**
 * The runs that filters on the outcome take away from the instances that stay selected.
 * @type {(selected: Selected, outcomeFields: Field[], allRuns: Run[]) => Run[]}
 */
export function hiddenByOutcome({ filters, runs, runSet }, outcomeFields, allRuns) {
  const others = [...filters.values()].filter(({ field }) => !outcomeFields.includes(field));
  if (others.length === filters.size) return [];
  const instances = new Set(runs.map((run) => run.instance));
  return others
    .reduce(applyFilter, allRuns)
    .filter((run) => !runSet.has(run) && !run.isPending && instances.has(run.instance));
}

/**
 * @param {string[][]} parameters The names and values in the address.
 * @param {Field[]} fields
 * @param {Run[]} allRuns
 */
export function select(parameters, fields, allRuns) {
  const { filters, warnings } = parseFilters(parameters, fields);
  const runs = [...filters.values()].reduce(applyFilter, allRuns);
  const conditions = Array.from(filters.values(), (filter) => conditionOf(filter, fields, allRuns));
  const [condition, isWhole] = [conditions.join(" AND "), runs.length === allRuns.length];
  return { filters, warnings, runs, runSet: new Set(runs), condition, isWhole };
}
