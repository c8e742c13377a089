// Notes on what may bias a mean over the selected runs.

import { count, list, percent } from "page/compute/format.js";
import { groupBy, unique } from "page/compute/lists.js";
import { effectiveSamples } from "page/compute/runs.js";

/** With fewer samples, a share of 10% is uncertain by more than 6 points either way. */
const FEW_SAMPLES = 100;

export const LOWER_BOUND = "at least: cut from a truncated report";
export const NO_SAMPLES = "no selected run has samples; widen the selection";

/** @param {Run[]} runs */
function unitNote(runs) {
  const units = [...groupBy(runs, (run) => (run.isLikeTime ? null : run.weightMetric))];
  const nameOf = (/** @type {string | null} */ unit) => (unit === null ? "time" : `\`${unit}\``);
  const uses = units.map(([unit, group]) => `${nameOf(unit)} in ${count(group.length, "run")}`);
  if (units.length > 1)
    return `this pools shares of different things: ${list(uses, 5)}; choose one in the selection`;
  const unit = units[0]?.[0] ?? null;
  return unit !== null && `the shares are of ${nameOf(unit)}, and not of CPU time`;
}

/**
 * @param {Instance[]} instances Those that the mean is over.
 * @param {Run[]} selected
 * @param {string} lack What the other selected runs lack.
 * @param {{ areConfigsApart?: boolean }} options Set it if the view does not pool the configs.
 */
export function caveats(instances, selected, lack, { areConfigsApart = false } = {}) {
  const runs = instances.flatMap((instance) => instance.runs);
  const configs = unique(runs.map((run) => run.config)).map((config) => `\`${config}\``);
  const unfinished = runs.filter((run) => !run.isFinished).map((run) => run.instance);
  const truncated = runs.filter((run) => run.isTruncated).length;
  const short = instances.filter((instance) => effectiveSamples(instance.runs) < FEW_SAMPLES);
  const shortNames = short.map((instance) => instance.name);
  const arePooled = configs.length > 1 && !areConfigsApart;
  const leftOut = selected.length - runs.length;
  return [
    unitNote(runs),
    arePooled &&
      `this pools ${configs.length} configs (${list(configs, 3)}); choose one in the selection`,
    leftOut > 0 && `left out for lack of ${lack}: ${count(leftOut, "run")}`,
    unfinished.length > 0 &&
      `this includes ${count(unfinished.length, "run")} that did not finish (${list(unique(unfinished), 4)})`,
    truncated > 0 &&
      `the profile is truncated in ${truncated} of ${count(runs.length, "run")}, so a share across them is a lower bound`,
    short.length > 0 &&
      `too short to trust, with under ${FEW_SAMPLES} samples: ${short.length} of ${count(instances.length, "instance")} (${list(shortNames, 4)})`,
  ];
}

/** @type {(matrix: Matrix, noun: string) => Phrase} */
export function sizeNote({ head }, noun) {
  if (head.left_out === 0) return false;
  const bound = percent(Math.ceil(1000 * head.largest_left_out) / 1000);
  return `to stay small, the page leaves out ${count(head.left_out, noun)}, none with over ${bound} of any run`;
}
