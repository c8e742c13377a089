// Shows an answer that was computed when the page was written, if it is about the selected runs.

import { command, commandHint, sameAs } from "page/commands.js";
import { list, printable } from "page/compute/format.js";
import { unique } from "page/compute/lists.js";
import { findAnswer } from "page/compute/subsets.js";
import { allRuns, data } from "page/data.js";
import { conclusion, html, lacking, named, notes, notice, section } from "page/dom.js";
import { GLOSSARY } from "page/glossary.js";
import { instanceLink, labelLink } from "page/links.js";
import { table } from "page/table.js";
import { verdictCell } from "page/verdict_cell.js";

/** @type {(id: QuestionId, selected: Selected, relevantRuns?: Run[]) => Answer | undefined} */
export const answerFor = (id, { runSet }, relevantRuns = allRuns) =>
  findAnswer(data.questions[id], data, relevantRuns, runSet);

/** @param {QuestionId} id */
export const answerForAll = (id) => data.questions[id].answers[0];

/** @type {(answer: Answer) => Row[]} */
export const rowsOf = ({ headings, rows, total_rows }) =>
  rows.map((row, rowPosition) => ({
    ...Object.fromEntries(headings.map(([name], position) => [name, row[position]])),
    is_total: Number(total_rows.includes(rowPosition)),
  }));

/** @typedef {{id: string, noun: string, chart?: Column<Row>, rows?: Row[], first?: number, changed?: Record<string, Partial<Column<Row>>>}} TableOptions */

/**
 * Under `--by module`, a row's name is in the column `module`.
 * @type {Column<Row>}
 */
const NAME_COLUMN = {
  name: data.noun,
  value: (row) => row.function ?? row.module ?? null,
  show: ({ function: text, module = null, is_total, scope }) => {
    if (is_total) return html("b", {}, String(text));
    if (scope === "region") return named(String(text));
    return text === null ? labelLink(String(module), null) : labelLink(String(text), module);
  },
};

/** A longer list opens on request. */
const MAX_LIST_LENGTH = 120;

/** @type {Record<string, Column<Row>["show"]>} */
const CELLS = {
  instance: (row) => instanceLink(String(row.instance)),
  verdict: verdictCell,
  affected({ affected }) {
    const text = printable(String(affected));
    if (text.length <= MAX_LIST_LENGTH) return text;
    const start = html("summary", {}, `${text.slice(0, MAX_LIST_LENGTH / 2)}…`);
    return html("details", {}, start, html("span", { title: text }, text));
  },
};

/** @type {(heading: Answer["headings"][0], question: Question) => Column<Row>} */
function columnOf([name, style], question) {
  if (name === "function") return NAME_COLUMN;
  const isNumber = !["text", "path", "code"].includes(style);
  const help = isNumber ? question.columns[name]?.replaceAll("NULL", "empty") : undefined;
  return {
    name: name.replaceAll("_", " "),
    style,
    about: GLOSSARY[question.arguments[0]]?.[name] ?? help,
    value: (row) => (name === "module" && row.function === null ? null : row[name]),
    show: CELLS[name],
    wraps: ["finding", "affected", "fix"].includes(name),
  };
}

/** @type {(question: QuestionId, answer: Answer, options: TableOptions) => Child} */
export function answerTable(question, answer, options) {
  const { id, noun, chart, rows = rowsOf(answer), first = 10, changed = {} } = options;
  const columns = answer.headings.map((heading) => ({
    ...columnOf(heading, data.questions[question]),
    ...changed[heading[0]],
  }));
  return rows.length > 0 && table({ id, noun, rows, first, columns: columns.concat(chart ?? []) });
}

/**
 * Says that the page cannot answer for the selection, and for which selections it can.
 * @type {(id: QuestionId, selected: Selected, lack?: string) => Child[]}
 */
export function unanswered(id, selected, lack = "answer") {
  const { arguments: words, answers } = data.questions[id];
  const answered = answers.filter(({ error }) => error === null);
  if (answered.length === 0 && answers[0].error !== null) return [lacking(answers[0].error)];
  const fieldOf = (/** @type {number} */ subset) => data.fields[data.subsets[subset].field].id;
  const fields = unique(answered.flatMap(({ subset }) => (subset === null ? [] : fieldOf(subset))));
  const known = [
    answers[0].error === null && "all the runs",
    fields.length > 0 && `single values or quarters of ${printable(list(fields, 8))}`,
  ];
  return [
    notice(
      `The page has no ${lack} for this selection, only for ${known.filter(Boolean).join(" and for ")}. `,
      "With the database, this gives it: ",
      command(words, selected),
    ),
  ];
}

/**
 * The answer's conclusion, then `body`, then the answer's notes and its command.
 * @type {(answer: Answer, selected: Selected, body: () => Child[]) => Child[]}
 */
export function framed(answer, selected, body) {
  if (answer.error !== null) return [lacking(answer.error)];
  const cutHint = `The page has only the first ${answer.rows.length} rows. All: `;
  return [
    answer.lead !== null && conclusion(answer.lead),
    ...body(),
    notes(answer.notes),
    answer.is_cut
      ? commandHint(cutHint, [...answer.arguments, "--limit", "0"], selected)
      : sameAs(answer.arguments, selected),
  ];
}

/**
 * A section with the answer's table, below what `above` gives.
 * @type {(title: string, question: QuestionId, selected: Selected, options: TableOptions & {above?: (answer: Answer) => Child}) => HTMLElement}
 */
export function answerSection(title, question, selected, { above, ...options }) {
  const answer = answerFor(question, selected);
  if (!answer) return section(options.id, title, unanswered(question, selected));
  const body = () => [above?.(answer), answerTable(question, answer, options)];
  return section(options.id, title, framed(answer, selected, body));
}
