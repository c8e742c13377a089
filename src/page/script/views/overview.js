// The ranking, and where its functions are hot.

import { answerFor } from "page/answers.js";
import { NO_SAMPLES, caveats, sizeNote, unfinishedNote } from "page/caveats.js";
import { sameAs } from "page/commands.js";
import { count, percent, shortened } from "page/compute/format.js";
import { rank } from "page/compute/shares.js";
import { data, distinctName, functions, shares } from "page/data.js";
import { conclusion, html, lacking, notes, section } from "page/dom.js";
import { clearingLink } from "page/filters.js";
import { link } from "page/links.js";
import { table } from "page/table.js";
import { nameColumns, rankingColumns } from "page/views/columns.js";
import { heatMap } from "page/views/heat_map.js";
import { runFaults } from "page/views/run_faults.js";

/** @param {Ranking} ranking */
function rankingTable(ranking) {
  const isRanked = (/** @type {number} */ row) => ranking.seenIn[row] > 0;
  const absence =
    shares.head.left_out > 0 ? "none of its own, or left out" : "no samples of its own";
  /** @type {Column<number>[]} */
  const figures = rankingColumns(ranking).map(({ value, show, ...column }) => ({
    ...column,
    value: value && ((row) => (isRanked(row) ? value(row) : null)),
    show: show && ((row) => (isRanked(row) ? show(row) : absence)),
  }));
  const columns = [...nameColumns(), ...figures];
  const unlisted = () => [...functions.keys()].filter((row) => !isRanked(row));
  return table({ id: "ranking", noun: data.noun, rows: ranking.hottestFirst, columns, unlisted });
}

/**
 * It takes the place of the advice, which is about all the runs.
 * @type {(ranking: Ranking, selected: Selected) => HTMLElement}
 */
function hottest({ hottestFirst, means, hotIn, instances }, selected) {
  const nameOf = (/** @type {number} */ row) => `\`${shortened(distinctName(row), 70)}\``;
  const figures = hottestFirst.slice(0, 2).map((row) => ({
    label: nameOf(row),
    text: `${percent(means[row])} of an instance on average, and hot (5% or more) on ${hotIn[row]} of ${instances.length}`,
  }));
  const headline = `${figures[0]?.label ?? "Nothing"} is hottest in the selected runs`;
  return html(
    "div",
    { id: "hottest" },
    conclusion({ headline, figures, next: null }),
    html(
      "p",
      { id: "no-advice" },
      "This has no test for ties, and no estimate of the gain. Those are in ",
      clearingLink([...selected.filters.keys()], "the advice about all the runs"),
      ".",
    ),
  );
}

/** @param {Selected} selected */
export function overview(selected) {
  const ranking = rank(shares, selected.runs);
  if (ranking.instances.length === 0)
    return [
      runFaults(selected),
      section("ranking", "Ranking", lacking(shares.head.error ?? NO_SAMPLES)),
    ];
  // When all the runs are selected, the summary at the top of the page has the other caveats.
  const selectionNotes = selected.isWhole
    ? [unfinishedNote(ranking.instances)]
    : [
        ...caveats(shares, ranking.instances, selected.runs, "samples"),
        data.has_notes &&
          "the notes on all the runs may apply too; clear the selection to read them",
      ];
  const hasGaps = Number(answerFor(data.asked.coverage, selected)?.rows.length) > 0;
  const gaps = ["The data has ", link({ view: "gaps" }, "gaps"), " that could bend this."];
  return [
    !selected.isWhole && hottest(ranking, selected),
    runFaults(selected),
    section(
      "ranking",
      `Ranking across ${count(ranking.instances.length, "instance")}`,
      rankingTable(ranking),
      notes([...selectionNotes, sizeNote(shares, data.noun)]),
      hasGaps && html("p", { class: "same" }, gaps),
      sameAs(["top", ...data.command.grouping, "--limit", "0"], selected),
    ),
    heatMap(ranking, selected),
  ];
}
