// The hottest functions by instance, with like instances together.

import { INK, WHITE_TO_BLUE } from "page/colours.js";
import { wholeSetNotice } from "page/commands.js";
import { data, functions } from "page/data.js";
import { html, instanceLink, paragraph, section } from "page/dom.js";
import { count, percent } from "page/format.js";
import { groupBy, mean } from "page/lists.js";
import { shares } from "page/matrix.js";
import { label, namedAxis, plot } from "page/plot.js";
import { shareOf } from "page/shares.js";

/** @import { Instance, Ranking } from "page/shares.js" */

const ROWS = 25;
/** Narrower columns would fall between the pixels. */
const MAX_COLUMNS = 400;
const MAX_NAMED = 60;

export const medoids = new Map(data.medoids);

/**
 * @param {Ranking} ranking
 * @param {import("page/selection.js").Selected} selected
 */
export function heatMap({ instances, hottestFirst }, selected) {
  const rows = hottestFirst.slice(0, ROWS);
  const clusters = [...groupBy(instances, (own) => medoids.get(own.name))].sort((a, b) => b[1].length - a[1].length);
  const step = Math.ceil(instances.length / MAX_COLUMNS);
  /** @type {Instance[][]} */
  const columns = [];
  const starts = clusters.map(([, members]) => {
    const start = columns.length;
    for (let first = 0; first < members.length; first += step) columns.push(members.slice(first, first + step));
    return start;
  });
  const z = rows.map((row) => columns.map((members) => mean(members.map((own) => shareOf(shares, own.runs, row)))));
  const nameOf = (/** @type {Instance[]} */ members) =>
    members.length === 1 ? members[0].name : `${members.length} instances from ${members[0].name}, on average`;
  const border = (/** @type {number} */ start) => ({ type: "line", x0: start - 0.5, x1: start - 0.5, yref: "paper", y0: 0, y1: 1, line: { color: INK, width: 1.5 } });
  const isNamed = columns.length <= MAX_NAMED;
  const figure = plot({
    name: "heat-map",
    description: `The share of each of the ${rows.length} hottest on each instance`,
    height: 18 * rows.length + (isNamed ? 150 : 70),
    traces: [{ type: "heatmap", z, zmin: 0, colorscale: WHITE_TO_BLUE, colorbar: { tickformat: ".1~%", thickness: 12, outlinewidth: 0 } }],
    layout: {
      xaxis: isNamed ? namedAxis("", columns.map(nameOf), MAX_NAMED) : { showticklabels: false, ticks: "", showgrid: false, title: { text: "instances" } },
      yaxis: { tickvals: [...rows.keys()], ticktext: rows.map((row) => label(functions[row].name)), autorange: "reversed", ticks: "", showgrid: false },
      shapes: starts.slice(1).map(border),
    },
    tip: ({ pointNumber: [row, column] }) => [functions[rows[row]].name, `${percent(z[row][column])} of ${nameOf(columns[column])}`],
    open: ({ pointNumber: [row, column] }) =>
      step === 1 ? { view: "instance", instance: columns[column][0].name } : { view: "function", function: functions[rows[row]].qualified },
  });
  const sizes = clusters.map(([medoid, members]) => html("li", {}, `${members.length} like `, instanceLink(medoid ?? "")));
  const cut = hottestFirst.length > ROWS ? `The ${ROWS} hottest of ${count(hottestFirst.length, data.noun)}. ` : "";
  return section(
    "heat-map",
    `Where each ${data.noun} is hot`,
    paragraph(cut + (step === 1 ? "One column per instance." : `Each column is the mean of up to ${step} instances.`)),
    figure,
    clusters.length > 1 && [
      paragraph("Lines divide the clusters of instances with like profiles. From the left, each with its most typical one:"),
      html("ol", { id: "clusters" }, sizes),
      !selected.isWhole && wholeSetNotice(["clusters", ...data.command.grouping], selected),
    ],
  );
}
