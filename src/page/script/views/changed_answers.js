// The instances that the new side answers differently from the base.

import { count, list } from "page/compute/format.js";
import { pairKey, pairName, pairRuns } from "page/compute/pairs.js";
import { notes, paragraph, section } from "page/dom.js";
import { instanceLink } from "page/links.js";
import { table } from "page/table.js";

/** @import { Compared } from "page/views/sides.js" */

/**
 * The pairs whose answer changed, and that have a selected run on both sides.
 * @param {Compared} chosen
 * @param {Selected} selected
 */
export function changedPairs({ sides, runs, changedAnswers: changed }, { runSet }) {
  if (changed.length === 0) return [];
  const pairs = new Map(pairRuns(sides, runs).map((pair) => [pair.key, pair.runsBySide]));
  const isSelected = (/** @type {Run} */ run) => runSet.has(run);
  return changed.flatMap(([instance, others, ...answers]) => {
    const bySide = pairs.get(pairKey(instance, others)) ?? [[]];
    // Rust judged the answers of all the pair's runs together.
    const row = {
      key: pairKey(instance, others),
      instance,
      name: pairName(instance, others),
      answers,
      isJudged: bySide.flat().every(isSelected),
    };
    return bySide.every((repeats) => repeats.some(isSelected)) ? [row] : [];
  });
}

/** @type {(chosen: Compared, selected: Selected) => Child} */
export function changedAnswers(chosen, selected) {
  const all = changedPairs(chosen, selected);
  const rows = all.filter((row) => row.isJudged);
  const unjudged = all.filter((row) => !row.isJudged).map((row) => row.name);
  /** @type {Column<(typeof rows)[0]>[]} */
  const columns = [
    {
      name: "instance",
      value: (row) => row.name,
      show: (row) => instanceLink(row.instance, row.name),
    },
    { name: "base", value: (row) => row.answers[0] ?? "(no answer)" },
    { name: "new", value: (row) => row.answers[1] ?? "(no answer)" },
    { name: "expected", value: (row) => row.answers[2] },
  ];
  return (
    all.length > 0 &&
    section(
      "answers",
      "Changed answers",
      paragraph("A side that answers differently is not called faster, whatever its times are."),
      rows.length > 0 && table({ id: "answers", noun: "instance", rows, columns, first: 10 }),
      notes([
        unjudged.length > 0 &&
          `the answer changed on ${count(unjudged.length, "instance")} of which only some runs are selected (${list(unjudged, 4)}); select all their runs to see it`,
      ]),
    )
  );
}
