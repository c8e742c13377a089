// Notes on what may bias a mean over the selected runs.

import { count, list, percent } from "page/compute/format.js";
import { groupBy, unique } from "page/compute/lists.js";
import { effectiveSamples } from "page/compute/runs.js";

/** With fewer samples, a share of 10% is uncertain by more than 6 points either way. */
const FEW_SAMPLES = 100;

export const LOWER_BOUND = "at least: cut from a truncated report";
export const NO_SAMPLES = "no selected run has samples; widen the selection";

/** @param {Run[]} runs */
function unitNotes(runs) {
  const units = groupBy(runs, (run) => (run.isLikeTime ? "time" : `\`${run.weightMetric}\``));
  if (units.size > 1) {
    const uses = [...units].map(
      ([unit, unitRuns]) => `${unit} in ${count(unitRuns.length, "run")}`,
    );
    return [`this pools shares of different things: ${list(uses, 5)}; choose one in the selection`];
  }
  return [...units.keys()]
    .filter((unit) => unit !== "time")
    .map((unit) => `the shares are of ${unit}, and not of CPU time`);
}

/**
 * @param {Instance[]} instances Those that the mean is over.
 * @param {Run[]} selected
 * @param {string} lack What the other selected runs lack.
 * @param {{ areConfigsApart?: boolean }} options Set it if the view does not pool the configs.
 */
export function caveats(instances, selected, lack, { areConfigsApart = false } = {}) {
  const runs = instances.flatMap((instance) => instance.runs);
  const notes = unitNotes(runs);
  const configs = unique(runs.map((run) => run.config)).map((config) => `\`${config}\``);
  if (configs.length > 1 && !areConfigsApart)
    notes.push(
      `this pools ${configs.length} configs (${list(configs, 3)}); choose one in the selection`,
    );
  if (runs.length < selected.length)
    notes.push(`left out for lack of ${lack}: ${count(selected.length - runs.length, "run")}`);
  const unfinished = runs.filter((run) => !run.isFinished);
  if (unfinished.length > 0) {
    const names = list(unique(unfinished.map((run) => run.instance)), 4);
    notes.push(`this includes ${count(unfinished.length, "run")} that did not finish (${names})`);
  }
  const truncated = runs.filter((run) => run.isTruncated).length;
  if (truncated > 0) {
    const part = `${truncated} of ${count(runs.length, "run")}`;
    notes.push(`the profile is truncated in ${part}, so a share across them is a lower bound`);
  }
  const short = instances.filter((instance) => effectiveSamples(instance.runs) < FEW_SAMPLES);
  if (short.length > 0) {
    const names = short.map((instance) => instance.name);
    const part = `${short.length} of ${count(instances.length, "instance")} (${list(names, 4)})`;
    notes.push(`too short to trust, with under ${FEW_SAMPLES} samples: ${part}`);
  }
  return notes;
}

/** @type {(matrix: Matrix, noun: string) => string[]} */
export function sizeNotes({ head }, noun) {
  if (head.left_out === 0) return [];
  const bound = percent(Math.ceil(1000 * head.largest_left_out) / 1000);
  return [
    `to stay small, the page leaves out ${count(head.left_out, noun)}, none with over ${bound} of any run`,
  ];
}
