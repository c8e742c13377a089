// The runs that the address selects, and the clock that it chooses.

import { setting, state } from "page/address.js";
import { count } from "page/compute/format.js";
import { unique } from "page/compute/lists.js";
import { select } from "page/compute/selection.js";
import { allRuns, data, instanceField } from "page/data.js";

export const readSelection = () => select([...state()], data.fields, allRuns);

export const timing = () =>
  data.timings.find(({ clock }) => clock?.words === setting("clock")) ?? data.timings[0];

/** @param {Selected} selected */
export function selectionSize({ runs, isWhole }) {
  const instances = unique(runs.map((run) => run.instance)).length;
  return isWhole
    ? `All ${count(runs.length, "run")} of ${count(instances, "instance")}`
    : `${runs.length} of ${count(allRuns.length, "run")}, ${instances} of ${count(instanceField.texts.length, "instance")}`;
}

/** @type {(filter: Filter, listed: (choices: string[]) => string) => string} */
export function filterInWords({ texts, takesMissing, min, max }, listed) {
  const limits = [min !== undefined && `from ${min}`, max !== undefined && `to ${max}`];
  const choices = listed(takesMissing ? [...texts, "no value"] : texts);
  return [choices, ...limits].filter(Boolean).join(" ");
}

/** For a figure that leaves the page, so it also names the flags that the page was written with. */
export function selectionInWords() {
  const [selected, { config, condition }] = [readSelection(), data.command];
  const filters = Array.from(
    selected.filters.values(),
    (filter) => `${filter.field.id}: ${filterInWords(filter, (choices) => choices.join(", "))}`,
  );
  const terms = [config && `config: ${config}`, condition, ...filters].filter(Boolean);
  return selectionSize(selected) + (terms.length > 0 ? ` (${terms.join("; ")})` : "");
}
