// Configs as successive builds.

import { answerForAll, answerSection, rowsOf } from "page/answers.js";
import { GREY, verdictColour } from "page/colours.js";
import { rounded, unquotedName } from "page/compute/format.js";
import { groupBy } from "page/compute/lists.js";
import { configField } from "page/data.js";
import { lacking, section } from "page/dom.js";
import { plot } from "page/plots/plot.js";
import { timing } from "page/selected.js";

const NO_HISTORY = {
  what: "a history needs three configs",
  fix: "load each build with its own `--config`",
};

/** @type {(history: Answer, isByTag: boolean) => Child} */
function historyPlot(history, isByTag) {
  const [builds, { clock }] = [rowsOf(history), timing()];
  const points = builds.flatMap(({ config, ratio, low, high, ...row }, x) => {
    const verdict = row.verdict ?? row.direction ?? null;
    const interval = low === null || high === null ? undefined : [Number(low), Number(high)];
    return ratio === null ? [] : [{ x, y: Number(ratio), interval, config, verdict }];
  });
  if (points.length === 0) return null;
  /** @type {PlotSeries[]} */
  const series = Array.from(
    groupBy(points, (point) => point.verdict),
    ([verdict, members]) => ({
      name:
        verdict === "mixed" ? verdict : verdict ? `${verdict} than the build before` : "no verdict",
      points: members,
      colour: verdictColour(verdict),
      symbol: verdict === "slower" ? "square" : verdict ? "diamond" : "dot",
      radius: 4,
      tip: (point) => [String(members[point].config), `${rounded(members[point].y)} of the first`],
    }),
  );
  const line = { points: points.map(({ x, y }) => ({ x, y })), colour: GREY, line: 1 };
  return plot(
    {
      name: "history",
      title: "Each build against the first",
      height: 260,
      x: { title: "build", names: builds.map((row) => String(row.config)) },
      y: {
        title: `${clock ? unquotedName(clock) : "value"} relative to ${builds[0].config}`,
        isLogarithmic: true,
      },
      series: [...series, line],
    },
    "The configs as successive builds, with 95% intervals.",
    !isByTag && " They stand in the order of loading.",
  );
}

/** @type {(comparisons: Comparisons, selected: Selected) => Child} */
export function historySection({ history, is_history_by_tag }, selected) {
  // More configs without a history are no builds, as in a sweep.
  if (history === null || (answerForAll(history).error !== null && !is_history_by_tag))
    return configField.texts.length < 3 && section("history", "History", lacking(NO_HISTORY));
  const above = (/** @type {Answer} */ answer) => historyPlot(answer, is_history_by_tag);
  return answerSection("History", history, selected, { id: "history", noun: "build", above });
}
