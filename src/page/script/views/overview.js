// The ranking, and where its functions are hot.

import { caveats, sizeNotes } from "page/caveats.js";
import { sameAs } from "page/commands.js";
import { data, functions } from "page/data.js";
import { functionLink, html, lacking, link, notes, paragraph, section } from "page/dom.js";
import { count } from "page/format.js";
import { shares } from "page/matrix.js";
import { spread } from "page/row_charts.js";
import { rank } from "page/shares.js";
import { table } from "page/table.js";
import { heatMap } from "page/views/heat_map.js";

/** @import { Ranking } from "page/shares.js" */
/** @import { Selected } from "page/selection.js" */
/** @import { Column } from "page/table.js" */

export const NO_SAMPLES = "no selected run has samples; widen the selection";

/** @type {(position: (row: any) => number) => Column<any>[]} */
export const nameColumns = (position) => [
  {
    name: data.noun,
    value: (row) => functions[position(row)].name,
    show: (row) => functionLink(position(row)),
  },
  { name: "module", value: (row) => functions[position(row)].module },
];

/** @type {(ranking: Ranking) => Column<number>[]} */
export function rankingColumns(ranking) {
  const largest = ranking.most.reduce((most, share) => Math.max(most, share), 0);
  return [
    { name: "mean share", style: "share", value: (row) => ranking.means[row] },
    { name: "median share", style: "share", value: ranking.median },
    { name: "max share", style: "share", value: (row) => ranking.most[row] },
    { name: "hot in", style: "plain", value: (row) => ranking.hotIn[row] },
    { name: "seen in", style: "plain", value: (row) => ranking.seenIn[row] },
    { name: "total share", style: "share", value: ranking.totalShare },
    { name: "cpu time", style: "seconds", value: ranking.cpuTime },
    { name: "spread over the instances", show: (row) => spread(ranking.sorted(row), largest) },
  ];
}

/** @param {Selected} selected */
export function overview(selected) {
  const ranking = rank(selected.runs);
  if (ranking.instances.length === 0)
    return [section("ranking", "Ranking", lacking(shares.head.error ?? NO_SAMPLES))];
  const isRanked = (/** @type {number} */ row) => ranking.seenIn[row] > 0;
  const absence =
    shares.head.left_out > 0 ? "none of its own, or left out" : "no samples of its own";
  /** @type {Column<number>[]} */
  const figures = rankingColumns(ranking).map(({ value, show, ...column }) => ({
    ...column,
    value: value && ((row) => (isRanked(row) ? value(row) : null)),
    show: show && ((row) => (isRanked(row) ? show(row) : absence)),
  }));
  const columns = [...nameColumns((row) => row), ...figures];
  const unlisted = () => [...functions.keys()].filter((row) => !isRanked(row));
  const hasGaps = data.answers.coverage.rows.length > 0;
  return [
    section(
      "ranking",
      `Ranking across ${count(ranking.instances.length, "instance")}`,
      paragraph(
        "Every instance weighs the same in the mean share; long runs decide the total share. Hot is 5% or more. " +
          "The box spans the middle half of the instances, and its line is the median.",
      ),
      table({ id: "ranking", noun: data.noun, rows: ranking.hottestFirst, columns, unlisted }),
      // For all the runs, the summary above has the notes.
      notes([
        ...(selected.isWhole ? [] : caveats(ranking.instances, selected.runs, "samples")),
        ...sizeNotes(shares, data.noun),
      ]),
      !selected.isWhole &&
        data.warnings.length > 0 &&
        html(
          "details",
          {},
          html("summary", {}, "The notes on all the runs may apply too"),
          notes(data.warnings),
        ),
      hasGaps &&
        html(
          "p",
          { class: "same" },
          "The data has ",
          link({ view: "gaps" }, "gaps"),
          " that could bend this.",
        ),
      sameAs(["top", ...data.command.grouping, "--limit", "0"], selected),
    ),
    heatMap(ranking, selected),
  ];
}
