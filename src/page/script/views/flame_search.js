// Finds frames by name, also those that are too narrow to be drawn.

import { setting } from "page/address.js";
import { count, percent } from "page/compute/format.js";
import { mean, unique } from "page/compute/lists.js";
import { matchedWeight } from "page/compute/stacks.js";
import { data, stacks } from "page/data.js";

/** @import { Frame } from "page/views/flame_tree.js" */
/** @import { Weights } from "page/views/flame_weights.js" */

export const MAX_HITS = 200;

const { parents } = data.profiles.paths;

/** @param {(string | null)[]} names The result has those that match the search in the address. */
function matchingNames(names) {
  const [wanted, isExact] = [setting("search") ?? "", setting("match") === "exact"];
  const lowerCase = wanted.trim().toLowerCase();
  const matches = (/** @type {string | null} */ name) =>
    isExact ? name === wanted : name?.toLowerCase().includes(lowerCase);
  return new Set(lowerCase ? unique(names).filter(matches) : []);
}

/**
 * For each path, whether a frame that stands for it matches, or has a match below it.
 * @type {(root: Frame, matching: Set<string | null>) => boolean[]}
 */
function pathsToHits({ tree: { names, sides, isInverted } }, matching) {
  const leads = names.map(
    (name, path) => matching.has(name) && (isInverted || sides.some((side) => side[path] > 0)),
  );
  if (isInverted) parents.forEach((parent, path) => (leads[path] ||= leads[parent] ?? false));
  else
    for (let path = leads.length - 1; path >= 0; path--)
      if (leads[path] && parents[path] >= 0) leads[parents[path]] = true;
  return leads;
}

/** @type {(weights: Weights, root: Frame) => {hits: Frame[], result: string, isHit: (frame: Frame) => boolean, leadsToHit: (frame: Frame) => boolean}} */
export function searchFrames({ selfWeights, names }, root) {
  const matching = matchingNames(names);
  const leads = matching.size > 0 ? pathsToHits(root, matching) : [];
  /** @param {Frame} frame */
  const isHit = (frame) => frame !== root && !frame.isSmallCalls && matching.has(frame.name);
  const leadsToHit = (/** @type {Frame} */ frame) => frame.paths.some((path) => leads[path]);
  /** @type {Frame[]} */
  const hits = [];
  // Widest first. Each waiting frame leads to a hit, so no more than `MAX_HITS` need to wait.
  for (let waiting = [root]; waiting.length > 0 && hits.length < MAX_HITS;) {
    const [frame, ...others] = waiting;
    if (isHit(frame)) hits.push(frame);
    waiting = others.concat(frame.children.filter(leadsToHit));
    waiting = waiting.sort((a, b) => b.size - a.size).slice(0, MAX_HITS);
  }
  const result = () => {
    const matched = selfWeights.map((side) =>
      matchedWeight(parents, side, (path) => matching.has(names[path])),
    );
    const share =
      (stacks.head.left_out > 0 ? "at least " : "") + percent(mean(matched) / root.size);
    const found =
      hits.length < MAX_HITS ? unique(hits.map(({ name }) => name)).length : matching.size;
    return `${count(found, "name")} found, in ${share} of all stacks`;
  };
  return { hits, result: setting("search")?.trim() ? result() : "", isHit, leadsToHit };
}
