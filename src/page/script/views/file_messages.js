// What was wrong with the files of the selected runs.

import { count, list } from "page/compute/format.js";
import { allRuns, data } from "page/data.js";
import { notes, section } from "page/dom.js";
import { table } from "page/table.js";

/** @param {Run} run */
const nameOf = ({ instance, config }) =>
  data.configs.length > 1 ? `${instance} [${config}]` : instance;

/** @param {Selected} selected A file without a known run is listed for any selection. */
export function fileMessages({ runSet }) {
  const { messages, left_out } = data.file_messages;
  const rows = messages.flatMap(({ runs, ...message }) => {
    const files = runs.filter((index) => index === null || runSet.has(allRuns[index]));
    const known = files.flatMap((index) => (index === null ? [] : allRuns[index]));
    return files.length > 0 ? { ...message, files: files.length, known } : [];
  });
  if (rows.length + left_out === 0) return null;
  /** @type {Column<(typeof rows)[0]>[]} */
  const columns = [
    { name: "message", value: (row) => row.text, wraps: true },
    { name: "kind", value: (row) => (row.is_warning ? "warning" : "did not load") },
    { name: "n", style: "plain", value: (row) => row.files },
    {
      name: "runs",
      value: (row) => list([...new Set(row.known.map(nameOf))], 3) || null,
      wraps: true,
    },
  ];
  return section(
    "warnings",
    "Warnings about the files",
    rows.length > 0 && table({ id: "warnings", noun: "message", rows, columns, first: 5 }),
    notes([left_out > 0 && `to stay small, the page leaves out ${count(left_out, "message")}`]),
  );
}
