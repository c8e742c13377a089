// The columns that several views show.

import { medianShare, sortedShares } from "page/compute/shares.js";
import { data, functions, shares } from "page/data.js";
import { explained } from "page/glossary.js";
import { functionLink, instanceLink } from "page/links.js";
import { boxPlot } from "page/row_charts.js";

/** @type {Column<{name: string}>} */
export const INSTANCE_COLUMN = {
  name: "instance",
  value: (instance) => instance.name,
  show: (instance) => instanceLink(instance.name),
};

/** @type {(positionOf?: (row: number) => number) => Column<number>[]} */
export const nameColumns = (positionOf = (row) => row) => [
  {
    name: data.noun,
    value: (row) => functions[positionOf(row)].name,
    show: (row) => functionLink(positionOf(row)),
  },
  { name: "module", value: (row) => functions[positionOf(row)].module },
];

/** @type {(ranking: Ranking) => Column<number>[]} */
export function rankingColumns(ranking) {
  const { instances, means, maxima, hotIn, seenIn, totalShares, cpuTimes, wallTimes } = ranking;
  const largest = maxima.reduce((most, share) => Math.max(most, share), 0);
  /** @type {Float64Array[]} */
  const known = [];
  const sorted = (/** @type {number} */ row) =>
    (known[row] ??= sortedShares(shares, instances, row));
  const median = (/** @type {number} */ row) => medianShare(ranking, row, sorted);
  const spread = (/** @type {number} */ row) => boxPlot(sorted(row), largest);
  return explained("top", [
    { name: "mean share", style: "share", value: (row) => means[row] },
    { name: "median share", style: "share", value: median },
    { name: "max share", style: "share", value: (row) => maxima[row] },
    { name: "hot in", style: "plain", value: (row) => hotIn[row] },
    { name: "seen in", style: "plain", value: (row) => seenIn[row] },
    { name: "total share", style: "share", value: (row) => totalShares?.[row] ?? null },
    { name: data.time_name, style: "seconds", value: (row) => cpuTimes?.[row] ?? null },
    { name: "wall time", style: "seconds", value: (row) => wallTimes?.[row] ?? null },
    {
      name: "spread over the instances",
      show: spread,
      about: "The box spans the middle half of the instances, and its line is the median.",
    },
  ]);
}
