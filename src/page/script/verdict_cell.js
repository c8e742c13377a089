// A verdict in a table, beside numbers that are of only one of the clocks that it heeds.

import { factor } from "page/compute/format.js";
import { html } from "page/dom.js";

/** @param {Row} row Whether its ratio and interval are on the side of 1 that its verdict names. */
export function showsVerdict({ verdict, ratio, low, high }) {
  if (verdict === "slower") return Number(low ?? ratio) > 1;
  if (verdict === "faster") return Number(high ?? ratio) < 1;
  return verdict !== "mixed";
}

/** @param {Row} row Where its own numbers do not show its verdict, the cell adds the other clock's. */
export function verdictCell(row) {
  const isStep = "step" in row;
  const [clock, ratio] = isStep
    ? [String(row.other_clock).replaceAll("`", ""), row.other_step]
    : ["elapsed time", row.elapsed_ratio];
  // A step has no interval, so it shows the verdict only if it is the larger change.
  const isShown = isStep
    ? showsVerdict({ verdict: row.verdict, ratio: row.step }) &&
      Math.abs(Math.log(Number(row.step))) >= Math.abs(Math.log(Number(ratio)))
    : showsVerdict(row);
  const other = typeof ratio === "number" && !isShown && `: ${factor(ratio)} in ${clock}`;
  return html("span", { title: row.verdict }, String(row.verdict), other);
}
