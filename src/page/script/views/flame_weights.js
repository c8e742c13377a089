// The weights of a flame graph: those of the mean instance, or the difference between two sides.

import { caveats, countingNotes, sharesLeftOut, unsettledText } from "page/caveats.js";
import { count, percent } from "page/compute/format.js";
import { unique } from "page/compute/lists.js";
import { measureOf } from "page/compute/runs.js";
import { instancesIn, meanShares } from "page/compute/shares.js";
import { pairedWeights } from "page/compute/stacks.js";
import { data, stacks } from "page/data.js";
import { pathNames } from "page/views/flame_tree.js";

/** @import { Frame } from "page/views/flame_tree.js" */
/** @import { Compared } from "page/views/sides.js" */

/**
 * @typedef {object} Weights
 * @property {Float64Array[]} selfWeights Each side's self weight of each path.
 * @property {(string | null)[]} names The name of each path's last frame.
 * @property {string} title
 * @property {string} caption
 * @property {Phrase[]} notes
 * @property {(frame: Frame) => string} colour
 * @property {Record<string, string>} colours Those that the legend explains.
 * @property {(frame: Frame, root: Frame) => string[]} describe
 */

/** A frame that changes the total by less than this stays grey, since narrow frames are mostly noise. */
const LEAST_COLOURED_CHANGE = 0.005;
export const NEUTRAL = "#e4e7eb";

/** @type {(isGrowth: boolean, strength: number) => string} */
const changeColour = (isGrowth, strength) =>
  `hsl(${isGrowth ? 14 : 204}, 85%, ${Math.round(88 - 26 * strength)}%)`;

/** @param {Frame} frame */
function warmColour({ name, parent, isSmallCalls }) {
  if (!parent || isSmallCalls) return NEUTRAL;
  let hash = 0;
  for (const character of name.slice(-64)) hash = (hash * 31 + character.charCodeAt(0)) % 9973;
  return `hsl(${10 + (hash % 42)}, 85%, ${72 + (hash % 11)}%)`;
}

/** @type {(runs: Run[]) => Weights | string} */
export function meanWeights(runs) {
  const instances = instancesIn(stacks, runs);
  if (instances.length === 0) return "no selected run has whole call stacks; widen the selection";
  const total = unique(runs.map((run) => run.instance)).length;
  const which =
    instances.length === total && total > 1
      ? `all ${total} instances`
      : `${instances.length} of ${count(total, "instance")}`;
  return {
    selfWeights: [meanShares(stacks, instances)],
    names: pathNames("name"),
    title: "The call stacks of the mean instance",
    caption: `The stacks of ${which}, each weighing the same.`,
    notes: caveats(stacks, instances, runs, "whole call stacks"),
    colour: warmColour,
    colours: {},
    describe: (frame) => [`${percent(frame.size)} of an instance, on average`],
  };
}

/** @type {(chosen: Compared) => Weights | string} */
export function differenceWeights({ sides, clocks: [measured] }) {
  if (!measured) return "these sides cannot be compared";
  const { measure, rulings, counted: ruled } = measured;
  if (ruled.unsettled.length > 0) return unsettledText(ruled.unsettled);
  if (!measure.is_of_profiles && rulings.some(([run, { value }]) => value && measure.values[run]))
    return `the comparison adjusts the runs' ${measure.words}, but not their stacks`;
  const adjustmentOf = (/** @type {Run} */ run) =>
    measureOf(measure, run) ? Number(ruled.valueOf(run)) / Number(measureOf(measure, run)) : 1;
  const paired = pairedWeights(stacks, sides, ruled.runs, adjustmentOf);
  const { selfWeights, changeScale, isExact, unit, counted, completePairs, allPairs } = paired;
  if (completePairs === 0)
    return "no selected instance has a finished run with whole call stacks on both sides";
  const changeOf = (/** @type {Frame} */ { weights }) => (weights[1] - weights[0]) * changeScale;
  const finished = ruled.runs.filter((run) => run.isFinished);
  const what = {
    time: data.time_name,
    metric: `\`${counted[0].weightMetric}\``,
    share: "its share, which says nothing of time",
  }[unit];
  return {
    selfWeights,
    names: pathNames("folded"),
    title: `The call stacks of ${sides[1].name} against ${sides[0].name}`,
    caption:
      `The ${completePairs} of ${count(allPairs, "pair")} that both sides finished with stacks, each instance weighing the same. ` +
      `Width is the mean of both sides. Red grows and blue shrinks in ${what}. Colours are not tested against noise, and clones of a function are one frame.`,
    notes: [
      ...countingNotes(ruled),
      ...sharesLeftOut(stacks, instancesIn(stacks, finished), finished, "whole call stacks"),
      ...caveats(stacks, instancesIn(stacks, counted), counted, "", { areConfigsApart: true }),
    ],
    colour: (frame) => {
      const [before, after] = frame.weights;
      const strength = Math.min(1, Math.abs(after - before) / frame.size / 0.67);
      if (Math.abs(changeOf(frame)) < LEAST_COLOURED_CHANGE) return NEUTRAL;
      return changeColour(changeOf(frame) > 0, strength);
    },
    colours: {
      "doubles or more": changeColour(true, 1),
      "grows a little": changeColour(true, 0.1),
      "moves the total by under 0.5%": NEUTRAL,
      "shrinks a little": changeColour(false, 0.1),
      "halves or less": changeColour(false, 1),
    },
    describe: (frame, root) => {
      const shares = frame.weights.map((weight, side) => percent(weight / root.weights[side]));
      const size = percent(Math.abs(changeOf(frame)));
      const effect = changeOf(frame) < 0 ? `takes ${size} from` : `adds ${size} to`;
      return [
        ...shares.map((share, side) => `${share} of ${sides[side].name}`),
        ...(isExact ? [`${effect} ${unit === "share" ? "its share" : "the total"}`] : []),
      ];
    },
  };
}
