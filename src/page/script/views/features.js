// Which features predict a function's share.

import { answerFor, answerForAll, answerTable, framed, unanswered } from "page/answers.js";
import { printable, rounded } from "page/compute/format.js";
import { instancesIn } from "page/compute/shares.js";
import { data, distinctName, shares } from "page/data.js";
import { html, paragraph, section } from "page/dom.js";
import { functionLink } from "page/links.js";
import { testsOf, trend } from "page/views/trend.js";

const MAX_TRENDS = 4;

/** @param {Row} row */
function described({ finding, basis, rho, q, n }) {
  const test = rho === null ? "Kruskal-Wallis" : `Spearman's ρ = ${rounded(Number(rho))}`;
  return `it ${[finding, basis].filter(Boolean).join(" ")} (${test}, q = ${rounded(Number(q))}, n = ${n})`;
}

/**
 * The strongest findings of `answer`, but each function and each field only once.
 * @type {(answer: Answer, selected: Selected, describe: (row: Row) => string) => HTMLElement}
 */
function trends(answer, selected, describe) {
  const instances = instancesIn(shares, selected.runs);
  const [figures, plotted] = [html("div", { class: "figures" }), new Set()];
  for (const { row, position, field } of testsOf(answer)) {
    if (row.finding === null || position === undefined || !field) continue;
    if (plotted.has(position) || plotted.has(field)) continue;
    plotted.add(position).add(field);
    const caption = ` against ${printable(field.id)}: ${describe(row)}.`;
    figures.append(
      trend(position, field, instances, [functionLink(position, distinctName(position)), caption]),
    );
    if (figures.childElementCount === MAX_TRENDS) break;
  }
  return figures;
}

/** @param {Selected} selected */
export function featuresView(selected) {
  const { correlate } = data.asked;
  const answer = answerFor(correlate, selected);
  const hint = `The tests cover the 20 hottest. Open any ${data.noun} to plot it against any feature.`;
  const body = answer
    ? framed(answer, selected, () => [
        trends(answer, selected, described),
        paragraph(hint),
        answerTable(correlate, answer, { id: "correlate", noun: "test" }),
      ])
    : [
        ...unanswered(correlate, selected, "test"),
        trends(answerForAll(correlate), selected, () => "not tested for this selection"),
      ];
  return [section("features", "Share against features", body)];
}
