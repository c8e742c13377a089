// Configs as successive builds.

import { answerForAll, answerSection, rowsOf } from "page/answers.js";
import { GREY, TEAL, verdictColour } from "page/colours.js";
import { rounded, unquotedName } from "page/compute/format.js";
import { groupBy } from "page/compute/lists.js";
import { configField, data } from "page/data.js";
import { lacking, section } from "page/dom.js";
import { plot } from "page/plots/plot.js";

const NO_HISTORY = {
  what: "a history needs three configs",
  fix: "load each build with its own `--config`",
};

/** @type {(history: Answer, isByTag: boolean) => Child} */
function historyPlot(history, isByTag) {
  // Like any verdict, the history has both clocks whichever the reader has chosen.
  const [builds, [{ clock }]] = [rowsOf(history), data.timings];
  const name = clock ? unquotedName(clock) : "value";
  const otherName = builds[0]?.other_clock?.toString().replaceAll("`", "");
  /** @param {Row} build */
  const tip = ({ config, ratio, step, other_ratio, other_step }) => [
    String(config),
    ...[
      [name, ratio, step],
      [otherName, other_ratio, other_step],
    ].map(
      ([words, ofFirst, ofLast]) =>
        ofFirst !== null &&
        `${words}: ${rounded(Number(ofFirst))} of the first` +
          (ofLast === null ? "" : `, ${rounded(Number(ofLast))} of the build before`),
    ),
  ];
  const points = builds.flatMap(({ ratio, low, high, ...row }, x) => {
    const verdict = row.verdict ?? row.direction ?? null;
    const interval = low === null || high === null ? undefined : [Number(low), Number(high)];
    return ratio === null ? [] : [{ x, y: Number(ratio), interval, verdict }];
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
      tip: (point) => tip(builds[members[point].x]),
    }),
  );
  const others = builds.flatMap(({ other_ratio }, x) =>
    other_ratio === null ? [] : [{ x, y: Number(other_ratio) }],
  );
  /** @type {PlotSeries[]} */
  const lines = [
    {
      name: otherName && name,
      points: points.map(({ x, y }) => ({ x, y })),
      colour: GREY,
      line: 1,
    },
    {
      name: otherName,
      points: others,
      colour: TEAL,
      line: 1.5,
      dash: "dashed",
      symbol: "dot",
      isHollow: true,
      tip: (point) => tip(builds[others[point].x]),
    },
  ];
  return plot(
    {
      name: "history",
      title: "Each build against the first",
      height: 260,
      x: { title: "build", names: builds.map((row) => String(row.config)) },
      y: {
        title: `${otherName ? "time" : name} relative to ${builds[0].config}`,
        isLogarithmic: true,
      },
      series: [...series, ...lines],
    },
    "The configs as successive builds, with 95% intervals.",
    Boolean(otherName) && ` A verdict considers both clocks, so ${otherName} alone can give it.`,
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
