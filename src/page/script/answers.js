// Shows an answer that was computed when the page was written.

import { command, sameAs, wholeSetNotice } from "page/commands.js";
import { html, instanceLink, labelLink, lacking, notes, prose } from "page/dom.js";
import { table } from "page/table.js";

/** @import { Selected } from "page/selection.js" */
/** @import { Column } from "page/table.js" */
/** @typedef {Record<string, Cell>} Row */

/** @type {(answer: Answer) => Row[]} */
export const rowsOf = ({ headings, rows }) =>
  rows.map((row) => Object.fromEntries(headings.map(([name], position) => [name, row[position]])));

/** @type {(answer: Answer) => Column<Row>[]} */
const columnsOf = (answer) =>
  answer.headings.map(([name, style]) => {
    /** @type {Column<Row>} */
    const column = { name: name.replaceAll("_", " "), style, value: (row) => row[name] };
    if (name === "instance") column.show = (row) => instanceLink(String(row.instance));
    if (name === "function") {
      column.show = (row) =>
        row.function === "(total)"
          ? html("b", {}, "(total)")
          : labelLink(String(row.function), row.module ?? null);
    }
    return { ...column, wraps: ["finding", "affected", "fix"].includes(name) };
  });

/**
 * @param {Answer} answer
 * @param {{id: string, noun: string, chart?: Column<Row>, rows?: Row[], first?: number}} options
 */
export function answerTable(answer, { id, noun, chart, rows = rowsOf(answer), first = 10 }) {
  return (
    rows.length > 0 &&
    table({ id, noun, rows, first, columns: [...columnsOf(answer), ...(chart ? [chart] : [])] })
  );
}

/**
 * Its sentence, then `body`, then its notes and its command.
 * @param {Answer} answer
 * @param {Selected} selected
 * @param {import("page/dom.js").Child[]} body
 * @param {boolean} [isWhole] Whether all the runs behind it are selected.
 */
export function framed(answer, selected, body, isWhole = selected.isWhole) {
  const notice = !isWhole && wholeSetNotice(answer.arguments, selected);
  const other = () =>
    html(
      "p",
      { class: "same" },
      "That is of all the runs. For the selection, run ",
      command(answer.arguments, selected),
    );
  if (answer.error !== null) return [lacking(answer.error), !isWhole && other()];
  const whole = () => command([...answer.arguments, "--limit", "0"], selected);
  return [
    notice,
    answer.lead !== null && html("p", { class: "lead" }, prose(answer.lead)),
    ...body,
    notes(answer.notes),
    answer.is_cut
      ? html(
          "p",
          { class: "same" },
          `The page has only the first ${answer.rows.length} rows. All: `,
          whole(),
        )
      : isWhole && sameAs(answer.arguments, selected),
  ];
}
