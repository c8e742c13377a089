// What a mean over the selected runs cannot be read without.

import { configOf, data, instanceOf, isFinished } from "page/data.js";
import { count, list, percent } from "page/format.js";
import { groupBy, sum, unique } from "page/lists.js";

/** @import { Matrix } from "page/matrix.js" */
/** @import { Instance } from "page/shares.js" */

/** With fewer samples, a share of 10% is uncertain by more than 6 points either way. */
const FEW_SAMPLES = 100;

/** @param {number[]} runs The size of one run whose shares would be as noisy as their mean. */
export const samplesOf = (runs) =>
  Math.round(runs.length ** 2 / sum(runs.map((run) => 1 / Math.max(1, data.runs.samples[run]))));

/** @param {number[]} runs */
function unitNotes(runs) {
  const units = groupBy(runs, (run) =>
    data.runs.is_like_time[run] ? "time" : `\`${data.runs.weight_metric[run]}\``,
  );
  if (units.size > 1) {
    const each = [...units].map(([unit, own]) => `${unit} in ${count(own.length, "run")}`);
    return [`this pools shares of different things: ${list(each, 5)}; choose one in the selection`];
  }
  return [...units.keys()]
    .filter((unit) => unit !== "time")
    .map((unit) => `the shares are of ${unit}, and not of CPU time`);
}

/**
 * @param {Instance[]} instances Those that the mean is over.
 * @param {number[]} selected
 * @param {string} lack What the other selected runs lack.
 */
export function caveats(instances, selected, lack) {
  const runs = instances.flatMap((instance) => instance.runs);
  const notes = unitNotes(runs);
  const configs = unique(runs.map(configOf)).map((config) => `\`${config}\``);
  if (configs.length > 1)
    notes.push(
      `this pools ${configs.length} configs (${list(configs, 3)}); choose one in the selection`,
    );
  if (runs.length < selected.length)
    notes.push(`left out for lack of ${lack}: ${count(selected.length - runs.length, "run")}`);
  const unfinished = runs.filter((run) => !isFinished(run));
  if (unfinished.length > 0) {
    notes.push(
      `this includes ${count(unfinished.length, "run")} that did not finish (${list(unique(unfinished.map(instanceOf)), 4)})`,
    );
  }
  const truncated = runs.filter((run) => data.runs.is_truncated[run]).length;
  if (truncated > 0) {
    notes.push(
      `the profile is truncated in ${truncated} of ${count(runs.length, "run")}, so a share across them is a lower bound`,
    );
  }
  const short = instances.filter((own) => samplesOf(own.runs) < FEW_SAMPLES).map((own) => own.name);
  if (short.length > 0) {
    const which = `${short.length} of ${count(instances.length, "instance")} (${list(short, 4)})`;
    notes.push(`too short to trust, with under ${FEW_SAMPLES} samples: ${which}`);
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
