// The hottest functions by instance, with like instances together.

import { go } from "page/address.js";
import { wholeSetNotice } from "page/commands.js";
import { data, functions } from "page/data.js";
import { byId, html, instanceLink, paragraph, section } from "page/dom.js";
import { figure, markupOf } from "page/drawing.js";
import { count, percent } from "page/format.js";
import { groupBy, mean } from "page/lists.js";
import { shares } from "page/matrix.js";
import { CUT, isCut, shareOf } from "page/shares.js";
import { heatCells } from "page/views/heat_cells.js";

/** @import { Instance, Ranking } from "page/shares.js" */

const ROWS = 25;
/** Narrower columns would fall between the pixels. */
const MAX_COLUMNS = 400;
/** In pixels, of an instance's name and of the functions' names. */
const NAME_HEIGHT = 10;
const NAMES_WIDTH = 250;

const medoids = new Map(data.medoids);

/**
 * @param {Ranking} ranking
 * @param {import("page/selection.js").Selected} selected
 */
export function heatMap({ instances, hottestFirst }, selected) {
  const rows = hottestFirst.slice(0, ROWS);
  const clusters = [...groupBy(instances, (own) => medoids.get(own.name))].sort(
    (a, b) => b[1].length - a[1].length,
  );
  const step = Math.ceil(instances.length / MAX_COLUMNS);
  /** @type {Instance[][]} */
  const columns = [];
  const starts = clusters.map(([, members]) => {
    const start = columns.length;
    for (let first = 0; first < members.length; first += step)
      columns.push(members.slice(first, first + step));
    return start;
  });
  const z = rows.map((row) =>
    columns.map((members) => mean(members.map((own) => shareOf(shares, own.runs, row)))),
  );
  const nameOf = (/** @type {Instance[]} */ members) =>
    members.length === 1
      ? members[0].name
      : `${members.length} instances from ${members[0].name}, on average`;
  /** @type {(row: number, column: number) => boolean} */
  const isUnknown = (row, column) => columns[column].some((own) => isCut(own.runs, rows[row]));
  const width = byId("main").clientWidth;
  const cells = heatCells({
    shares: z,
    rowNames: rows.map((row) => functions[row].name),
    columnNames: NAME_HEIGHT * instances.length <= width - NAMES_WIDTH ? columns.map(nameOf) : [],
    borders: starts.slice(1),
    width,
    describe: (row, column) => [
      functions[rows[row]].name,
      `${percent(z[row][column])} of ${nameOf(columns[column])}`,
      ...(isUnknown(row, column) ? [CUT] : []),
    ],
    isUnknown,
    open: (row, column) =>
      go(
        step === 1
          ? { view: "instance", instance: columns[column][0].name }
          : { view: "function", function: functions[rows[row]].qualified },
      ),
  });
  const sizes = clusters.map(([medoid, members]) =>
    html("li", {}, `${members.length} like `, instanceLink(medoid ?? "")),
  );
  const cut =
    hottestFirst.length > ROWS
      ? `The ${ROWS} hottest of ${count(hottestFirst.length, data.noun)}. `
      : "";
  return section(
    "heat-map",
    `Where each ${data.noun} is hot`,
    paragraph(
      cut +
        (step === 1
          ? "One column per instance."
          : `Each column is the mean of up to ${step} instances.`),
    ),
    figure(
      "heat-map",
      cells,
      () => markupOf(cells),
      z.some((own, row) => own.some((_, column) => isUnknown(row, column))) &&
        "A dash marks a share that is a lower bound, since a truncated report lacks it.",
    ),
    clusters.length > 1 && [
      paragraph(
        "Lines divide the clusters of instances with like profiles. From the left, each with its most typical one:",
      ),
      html("ol", { id: "clusters" }, sizes),
      !selected.isWhole && wholeSetNotice(["clusters", ...data.command.grouping], selected),
    ],
  );
}
