// Which features predict a function's share.

import { answerTable, framed } from "page/answers.js";
import { printable, rounded } from "page/compute/format.js";
import { instancesIn } from "page/compute/shares.js";
import { data, shares } from "page/data.js";
import { html, paragraph, section } from "page/dom.js";
import { functionLink } from "page/links.js";
import { correlations, trend } from "page/views/trend.js";

const MAX_TRENDS = 4;

/** @type {(row: Row, isWhole: boolean) => string} */
function described({ finding, basis, rho, q, n }, isWhole) {
  const test = rho === null ? "Kruskal-Wallis" : `Spearman's ρ = ${rounded(Number(rho))}`;
  const words = [isWhole ? "it" : "over all runs it", finding, basis].filter(Boolean);
  return `${words.join(" ")} (${test}, q = ${rounded(Number(q))}, n = ${n})`;
}

/** @param {Selected} selected */
export function featuresView(selected) {
  const instances = instancesIn(shares, selected.runs);
  const figures = html("div", { class: "figures" });
  // The strongest findings are plotted, but each function and each field only once.
  const plotted = new Set();
  for (const { row, position, field } of correlations) {
    if (row.finding === null || position === undefined || !field) continue;
    if (plotted.has(position) || plotted.has(field)) continue;
    plotted.add(position).add(field);
    const caption = ` against ${printable(field.id)}: ${described(row, selected.isWhole)}.`;
    figures.append(trend(position, field, instances, [functionLink(position), caption]));
    if (figures.childElementCount === MAX_TRENDS) break;
  }
  const { correlate } = data.answers;
  const hint = `The tests cover the 20 hottest. Open any ${data.noun} to plot it against any feature.`;
  const tests = answerTable(correlate, { id: "correlate", noun: "test" });
  const body = framed(correlate, selected, [figures, paragraph(hint), tests]);
  return [section("features", "Share against features", body)];
}
