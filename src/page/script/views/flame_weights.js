// What a flame graph is of: the mean instance, or the difference between two sides.

import { caveats } from "page/caveats.js";
import { data, isFinished } from "page/data.js";
import { count, percent } from "page/format.js";
import { sum } from "page/lists.js";
import { stacks } from "page/matrix.js";
import { instancesIn, meanShares } from "page/shares.js";
import { SMALL_CALLS, pathNames } from "page/views/flame_tree.js";
import { outcome, problemsOf } from "page/views/pairs.js";

/** @import { Frame } from "page/views/flame_tree.js" */

/**
 * @typedef {object} Weights
 * @property {Float64Array[]} sides Each path's own weight.
 * @property {string[]} names Of each path's frame.
 * @property {string} caption
 * @property {string[]} notes
 * @property {(frame: Frame) => string} colour
 * @property {(frame: Frame, root: Frame) => string[]} describe
 */

/** A frame that moves the total by less stays grey, since narrow frames are mostly noise. */
const LEAST_COLOURED_CHANGE = 0.005;

/** @param {Frame} frame */
function warmColour({ name, parent }) {
  if (!parent || name === SMALL_CALLS) return "#dfe3e8";
  const hash = Array.from(name.slice(-64)).reduce(
    (own, character) => (own * 31 + character.charCodeAt(0)) % 9973,
    0,
  );
  return `hsl(${10 + (hash % 42)}, 85%, ${72 + (hash % 11)}%)`;
}

/** @type {(runs: number[], instances: number) => Weights | string} */
export function meanWeights(runs, all) {
  const instances = instancesIn(stacks, runs);
  if (instances.length === 0) return "no selected run has whole call stacks; widen the selection";
  const which =
    instances.length === all && all > 1
      ? `all ${all} instances`
      : `${instances.length} of ${count(all, "instance")}`;
  return {
    sides: [meanShares(stacks, instances)],
    names: pathNames("name"),
    caption: `The stacks of ${which}, each weighing the same.`,
    notes: caveats(instances, runs, "whole call stacks"),
    colour: warmColour,
    describe: (frame) => [`${percent(frame.size)} of an instance, on average`],
  };
}

/**
 * What the shares of these runs can be scaled by: their CPU time, or else the one weight that all have.
 * @param {number[]} runs
 */
function totalsOf(runs) {
  const { cpu_time: times, is_like_time: isLikeTime, weight, weight_metric: metrics } = data.runs;
  if (runs.every((run) => times[run] !== null && isLikeTime[run]))
    return { words: "CPU time", values: times };
  return runs.every((run) => metrics[run] === metrics[runs[0]])
    ? { words: `\`${metrics[runs[0]]}\``, values: weight }
    : null;
}

/**
 * Dividing by the logarithmic mean of a pair's totals makes the frames' changes add up to the
 * logarithm of its ratio, as those of the functions do in `compare`.
 * @type {(sides: Side[], runs: number[]) => Weights | string}
 */
export function differenceWeights(sides, runs) {
  const problems = problemsOf(sides, runs);
  const timed = totalsOf(
    problems
      .flatMap((problem) => problem.runs.flat())
      .filter((run) => stacks.has(run) && isFinished(run)),
  );
  const used = timed ?? { values: data.runs.weight.map(() => 1) };
  const outcomes = problems.map((problem) =>
    problem.runs.map((own) =>
      outcome(
        own.filter((run) => stacks.has(run)),
        used,
      ),
    ),
  );
  const pairs = outcomes.filter((ends) => ends.every((end) => end.value !== null));
  if (pairs.length === 0)
    return "no selected instance has a finished run with whole call stacks on both sides";
  const own = sides.map(() => new Float64Array(stacks.head.columns));
  let logRatio = 0;
  for (const ends of pairs) {
    const [before, after] = ends.map((end) => Number(end.value));
    const logMean =
      Math.abs(after / before - 1) < 1e-9 ? before : (after - before) / Math.log(after / before);
    logRatio += Math.log(after / before) / pairs.length;
    ends.forEach(({ measured, value }, side) => {
      const scale =
        Number(value) /
        sum(measured.map((run) => Number(used.values[run]))) /
        logMean /
        pairs.length;
      for (const run of measured) stacks.addTo(run, Number(used.values[run]) * scale, own[side]);
    });
  }
  const toChange = Math.abs(logRatio) < 1e-9 ? 1 : Math.expm1(logRatio) / logRatio;
  const change = (/** @type {Frame} */ { weights }) => (weights[1] - weights[0]) * toChange;
  const what = timed ? timed.words : "its share, which says nothing of time";
  const counted = pairs.flatMap((ends) => ends.map((end) => end.measured)).flat();
  return {
    sides: own,
    names: pathNames("folded"),
    caption:
      `The ${pairs.length} of ${count(problems.length, "pair")} that both sides finished with stacks, each weighing the same. ` +
      `Width is the mean of both sides. Red grows and blue shrinks in ${what}. Colours are not tested against noise, and clones of a function are one frame.`,
    notes: caveats(instancesIn(stacks, counted), counted, "").filter(
      (note) => !/^this pools \d/.test(note),
    ),
    colour: (frame) => {
      const strength = Math.min(
        1,
        Math.abs(frame.weights[1] - frame.weights[0]) / frame.size / 0.67,
      );
      if (Math.abs(change(frame)) < LEAST_COLOURED_CHANGE) return "#eceef1";
      return `hsl(${change(frame) > 0 ? 14 : 204}, 85%, ${Math.round(93 - 33 * strength)}%)`;
    },
    describe: (frame, root) => [
      ...sides.map(
        (side, position) =>
          `${percent(frame.weights[position] / root.weights[position])} of ${side.name}`,
      ),
      `${change(frame) < 0 ? "takes" : "adds"} ${percent(Math.abs(change(frame)))} ${change(frame) < 0 ? "from" : "to"} ${timed ? "the total" : "its share"}`,
    ],
  };
}
