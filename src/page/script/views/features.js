// Which features predict a function's share.

import { answerTable, framed, rowsOf } from "page/answers.js";
import { data, findFunction, qualified } from "page/data.js";
import { functionLink, html, paragraph, section } from "page/dom.js";
import { printable, rounded } from "page/format.js";
import { shares } from "page/matrix.js";
import { instancesIn } from "page/shares.js";
import { predictors, trend } from "page/views/trend.js";

const MAX_TRENDS = 4;

/** Each test of `correlate`, strongest first, with the function and the field that it is about. */
export const tests = rowsOf(data.answers.correlate).map((row) => ({
  row,
  position: findFunction(qualified(row.function, row.module)),
  field: predictors.find((field) => field.name === row.feature),
}));

/** @param {import("page/selection.js").Selected} selected */
export function featuresView(selected) {
  const instances = instancesIn(shares, selected.runs);
  const [figures, used] = [html("div", { class: "figures" }), new Set()];
  for (const { row, position, field } of tests) {
    if (
      row.finding === null ||
      position === undefined ||
      !field ||
      used.has(position) ||
      used.has(field)
    )
      continue;
    const test = `${row.rho === null ? "Kruskal-Wallis" : `Spearman's ρ = ${rounded(Number(row.rho))}`}, q = ${rounded(Number(row.q))}, n = ${row.n}`;
    const finding = `${selected.isWhole ? "it" : "over all runs it"} ${[row.finding, row.basis].filter(Boolean).join(" ")}`;
    figures.append(
      trend(position, field, instances, [
        functionLink(position),
        ` against ${printable(field.id)}: ${finding} (${test}).`,
      ]),
    );
    if (used.add(position).add(field).size === 2 * MAX_TRENDS) break;
  }
  const { correlate } = data.answers;
  const body = [
    figures,
    paragraph(
      `The tests cover the 20 hottest. Open any ${data.noun} to plot it against any feature.`,
    ),
    answerTable(correlate, { id: "correlate", noun: "test" }),
  ];
  return [section("features", "Share against features", framed(correlate, selected, body))];
}
