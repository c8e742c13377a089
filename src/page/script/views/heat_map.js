// The hottest functions by instance, with similar instances side by side.

import { LOWER_BOUND, caveats } from "page/caveats.js";
import { count, percent } from "page/compute/format.js";
import { groupBy, largestFirst, mean } from "page/compute/lists.js";
import { columnShares, isLowerBound } from "page/compute/shares.js";
import { data, distinctName, functions, shares } from "page/data.js";
import { html, paragraph, section } from "page/dom.js";
import { instanceLink } from "page/links.js";
import { cellPlot } from "page/plots/cells.js";

const ROWS = 25;
/** More columns would be too narrow to see. */
const MAX_COLUMNS = 400;
/** With more columns, only a few could have their names. */
const MAX_NAMED_COLUMNS = 100;
const SCALE = {
  title: "share of the instance",
  boundaries: [0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1],
  format: (/** @type {number} */ share) => `${100 * share}%`,
};

const medoids = new Map(data.medoids);

/** @param {Instance[]} members */
const columnName = (members) =>
  members.length === 1
    ? members[0].name
    : `${members.length} instances from ${members[0].name}, on average`;

/** @type {(ranking: Ranking, selected: Selected) => HTMLElement} */
export function heatMap({ instances, hottestFirst }, selected) {
  const rows = hottestFirst.slice(0, ROWS);
  const ofAllRuns = largestFirst(groupBy(instances, (instance) => medoids.get(instance.name)));
  // The clusters are of all the runs. Under a selection they only give the order.
  /** @type {typeof ofAllRuns} */
  const clusters = selected.isWhole
    ? ofAllRuns
    : [[undefined, ofAllRuns.flatMap(([, members]) => members)]];
  const perColumn = Math.ceil(instances.length / MAX_COLUMNS);
  /** @type {Instance[][]} */
  const columns = [];
  const borders = [];
  for (const [, members] of clusters) {
    if (columns.length > 0) borders.push(columns.length);
    for (let first = 0; first < members.length; first += perColumn)
      columns.push(members.slice(first, first + perColumn));
  }
  const places = new Map(instances.map((instance, place) => [instance, place]));
  const placesByColumn = columns.map((members) => members.map((one) => Number(places.get(one))));
  const hasTruncated = instances.some(({ runs }) => runs.some((run) => run.isTruncated));
  const cells = rows.map((row) => {
    const byInstance = columnShares(shares, instances, row);
    return columns.map((members, column) => ({
      share: mean(placesByColumn[column].map((place) => byInstance[place])),
      isBound: hasTruncated && members.some(({ runs }) => isLowerBound(shares, runs, row)),
    }));
  });
  const sizes = clusters.map(([medoid, members]) =>
    html("li", {}, `${members.length} like `, instanceLink(medoid ?? "")),
  );
  const rowsNote =
    hottestFirst.length > ROWS &&
    `The ${ROWS} hottest of ${count(hottestFirst.length, data.noun)}. `;
  const columnsNote =
    perColumn === 1
      ? "One column per instance."
      : `Each column is the mean of up to ${perColumn} instances.`;
  const drawing = cellPlot(
    {
      name: "heat-map",
      title: `Where each ${data.noun} is hot`,
      caveats: () => caveats(shares, instances, selected.runs, "samples"),
      x: {
        title: `${count(instances.length, "instance")}${clusters.length > 1 ? ", by cluster" : ""}`,
        names: columns.map((members) =>
          columns.length > MAX_NAMED_COLUMNS ? "" : members[0].name,
        ),
      },
      y: { title: "", names: rows.map(distinctName) },
      cells: cells.map((row) =>
        row.map(({ share, isBound }) => ({ value: share || null, isDashed: isBound })),
      ),
      scale: SCALE,
      borders,
      tip: (row, column) => [
        distinctName(rows[row]),
        `${percent(cells[row][column].share)} of ${columnName(columns[column])}`,
        cells[row][column].isBound && LOWER_BOUND,
      ],
      open: (row, column) =>
        perColumn === 1
          ? { view: "instance", instance: columns[column][0].name }
          : { view: "function", function: functions[rows[row]].label },
    },
    rowsNote,
    `${columnsNote} An empty cell has no samples.`,
    cells.flat().some((cell) => cell.isBound) &&
      " A dash marks a share that is a lower bound, since a truncated report lacks it.",
    clusters.length > 1 && " Lines divide the clusters of instances with like profiles.",
  );
  return section(
    "heat-map",
    `Where each ${data.noun} is hot`,
    drawing,
    clusters.length > 1 && [
      paragraph("The clusters from the left, each with its most typical instance:"),
      html("ol", { id: "clusters" }, sizes),
    ],
  );
}
