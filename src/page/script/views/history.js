// Configs as successive builds.

import { answerTable, framed, rowsOf } from "page/answers.js";
import { GREY, verdictColour } from "page/colours.js";
import { lacking, section } from "page/dom.js";
import { rounded } from "page/format.js";
import { axis, namedAxis, plot } from "page/plot.js";

/** @param {Answer} history */
function steps(history) {
  const builds = rowsOf(history);
  /** @type {(end: string) => number[]} */
  const reach = (end) =>
    builds.map((row) => (row[end] === null ? 0 : Math.abs(Number(row[end]) - Number(row.ratio))));
  const trace = {
    y: builds.map((row) => row.ratio),
    mode: "lines+markers",
    line: { color: GREY, width: 1 },
    marker: { size: 9, color: builds.map((row) => verdictColour(row.verdict)) },
    error_y: { array: reach("high"), arrayminus: reach("low"), color: GREY, thickness: 1 },
  };
  const order = history.arguments.includes("--over")
    ? ""
    : " They stand in the order of loading; report --over TAG gives another.";
  return plot(
    {
      name: "history",
      description: "The ratio of each build to the first",
      traces: [trace],
      layout: {
        xaxis: {
          ...namedAxis(
            "",
            builds.map((row) => String(row.config)),
          ),
          ...(builds.length > 12 && { tickangle: 60 }),
        },
        yaxis: axis("ratio to the first build"),
      },
      tip: ({ pointNumber }) => {
        const { config, ratio, verdict } = builds[pointNumber];
        return [
          String(config),
          `${rounded(Number(ratio))} of the first${verdict ? `; ${verdict} than the one before` : ""}`,
        ];
      },
    },
    `The configs as successive builds, with 95% intervals. Blue is faster than the one before, and red slower.${order}`,
  );
}

/**
 * @param {Answer | null} history
 * @param {import("page/selection.js").Selected} selected
 */
export function historySection(history, selected) {
  if (!history)
    return section(
      "history",
      "History",
      lacking("a history needs three configs\nfix: load each build with its own `--config`"),
    );
  const body =
    history.error === null
      ? [steps(history), answerTable(history, { id: "history", noun: "build" })]
      : [];
  return section("history", "History", framed(history, selected, body));
}
