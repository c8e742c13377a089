// Notes on what may bias a mean over the selected runs.

import { capitalised, count, list, percent } from "page/compute/format.js";
import { groupBy, unique } from "page/compute/lists.js";
import { hasRun } from "page/compute/matrix.js";
import { effectiveSamples } from "page/compute/runs.js";

/** With fewer samples, a share of 10% is uncertain by more than 6 points either way. */
const FEW_SAMPLES = 100;

export const LOWER_BOUND = "at least: cut from a truncated report";
export const NO_SAMPLES = "no selected run has samples; widen the selection";

/** @type {(leftOut: LeftOut[]) => string[]} */
export const leftOutNotes = (leftOut) =>
  Array.from(
    groupBy(leftOut, ({ reason }) => reason),
    ([reason, group]) => {
      const instances = list(unique(group.map(({ run }) => run.instance)), 5);
      return `left out: ${count(group.length, "run")} with ${reason} (${instances})`;
    },
  );

/** @param {string[]} instances Those that are unsettled, as `applyRulings` says. */
export const unsettledText = (instances) =>
  `the page cannot tell how the runs of ${count(instances.length, "instance")} count here (${list(instances, 4)}), since that depends on which other runs are taken`;

/** @type {(measure: Measure, runs: Run[]) => Phrase} */
export function waitingNote(measure, runs) {
  const waited = measure.is_elapsed ? runs.filter((run) => run.elapsedLessWaiting !== null) : [];
  return (
    waited.length > 0 &&
    `in ${count(waited.length, "run")}, the time spent waiting for a core is subtracted`
  );
}

/** @param {Phrase} note It becomes a sentence that can follow another in a caption. */
export const inCaption = (note) => note && ` ${capitalised(note.replaceAll("`", ""))}.`;

/** @type {(counted: Counted) => Phrase[]} */
export const countingNotes = ({ leftOut, unsettled }) => [
  ...leftOutNotes(leftOut),
  unsettled.length > 0 && `${unsettledText(unsettled)}, so they are not shown`,
];

/**
 * Names the selected runs whose shares do not count.
 * @param {Matrix} matrix
 * @param {Instance[]} instances Those that the mean is over.
 * @param {Run[]} selected
 * @param {string} contents What the matrix holds, in words.
 */
export function sharesLeftOut(matrix, instances, selected, contents) {
  const counted = new Set(instances.flatMap((instance) => instance.runs));
  const areAllPartial = instances[0]?.runs[0].hasPartialShares;
  /** @param {Run} run */
  function reasonOf(run) {
    if (run.hidesInlinedCode) return "no inlined frames";
    if (!hasRun(matrix, run)) return `no ${contents}`;
    if (run.hasPartialShares && !areAllPartial)
      return run.hasCrashed ? `status ${run.status}` : "missing ranks";
    if (run.isDropped) return "a config that a race dropped";
    return `shares of another event, \`${run.weightMetric}\``;
  }
  const others = selected.filter((run) => !counted.has(run));
  return leftOutNotes(others.map((run) => ({ run, reason: reasonOf(run) })));
}

/** @type {(instances: Instance[]) => Phrase} */
export function unfinishedNote(instances) {
  const runs = instances.flatMap((instance) => instance.runs);
  const names = runs.filter((run) => !run.isFinished).map((run) => run.instance);
  return (
    names.length > 0 &&
    `this includes ${count(names.length, "run")} that did not finish (${list(unique(names), 4)})`
  );
}

/**
 * @param {Matrix} matrix
 * @param {Instance[]} instances Those that the mean is over.
 * @param {Run[]} selected
 * @param {string} contents What the matrix holds, in words.
 * @param {{ areConfigsApart?: boolean }} options Set it if the view does not pool the configs.
 */
export function caveats(matrix, instances, selected, contents, { areConfigsApart = false } = {}) {
  const runs = instances.flatMap((instance) => instance.runs);
  const configs = unique(runs.map((run) => run.config)).map((config) => `\`${config}\``);
  const truncated = runs.filter((run) => run.isTruncated).length;
  const short = instances.filter((instance) => effectiveSamples(instance.runs) < FEW_SAMPLES);
  const shortNames = short.map((instance) => instance.name);
  const arePooled = configs.length > 1 && !areConfigsApart;
  return [
    runs.some((run) => !run.isLikeTime && !run.isWallTime) &&
      `the shares are of \`${runs[0].weightMetric}\`, and not of time`,
    runs.some((run) => run.hasCrashed) &&
      "all of these runs failed, so the shares may show only how the program starts",
    arePooled &&
      `this pools ${configs.length} configs (${list(configs, 3)}); choose one in the filters at the top`,
    ...sharesLeftOut(matrix, instances, selected, contents),
    unfinishedNote(instances),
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
