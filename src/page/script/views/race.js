// The standings of a race, from the tags that it left on the configs that it stopped.

import { rowsOf } from "page/answers.js";
import { groupBy, unique } from "page/compute/lists.js";
import { textOf } from "page/compute/runs.js";
import { allRuns, data } from "page/data.js";
import { lacking, named, paragraph, section } from "page/dom.js";
import { GLOSSARY } from "page/glossary.js";
import { link } from "page/links.js";
import { table } from "page/table.js";
import { compared } from "page/views/sides.js";

const [resultField, skippedField] = ["race_result", "race_skipped"].map((name) =>
  data.fields.find((field) => field.kind === "tag" && field.name === name),
);
const RESULTS = ["won", "ran to the end", "dropped"];

/** @type {(field: Field | undefined, runs: Run[]) => string | undefined} */
const tagOf = (field, runs) => runs.flatMap((run) => (field && textOf(field, run)) ?? [])[0];

/** @type {(comparisons: Comparisons, selected: Selected) => Child} */
export function raceSection(comparisons, selected) {
  if (!resultField) return null;
  const title = "The race's standings";
  if (!selected.isWhole)
    return section(
      "race",
      title,
      lacking("a race is judged on all its runs; clear the selection to see it"),
    );
  const standings = Array.from(
    groupBy(allRuns, (run) => run.config),
    ([config, runs]) => ({
      config,
      result: tagOf(resultField, runs) ?? RESULTS[1],
      instances: unique(runs.filter((run) => !run.isPending).map((run) => run.instance)).length,
      unfinished: runs.filter((run) => !run.isFinished && !run.isPending).length,
      skipped: Number(tagOf(skippedField, runs) ?? 0),
    }),
  );
  standings.sort(
    (a, b) => RESULTS.indexOf(a.result) - RESULTS.indexOf(b.result) || b.instances - a.instances,
  );
  const first = standings[0].config;
  const sideOf = (/** @type {string} */ config) =>
    comparisons.sides.filter(({ name }) => name === config)[0];
  /** @param {string} config */
  const ratioOf = (config) => {
    if (config === first) return 1;
    const { answer, total } = compared(comparisons, [sideOf(first), sideOf(config)], selected);
    return (answer ? rowsOf(answer)[0] : total)?.ratio ?? null;
  };
  /** @type {Column<(typeof standings)[0]>[]} */
  const columns = [
    {
      name: "config",
      value: (row) => row.config,
      show: ({ config }) =>
        config === first ? named(config) : link({ base: first, new: config }, named(config)),
    },
    { name: "result", value: (row) => row.result },
    {
      name: "instances",
      style: "plain",
      value: (row) => row.instances,
      about: "The number of instances that it ran.",
    },
    {
      name: "unfinished",
      style: "plain",
      value: (row) => row.unfinished,
      about: "Its runs that timed out or failed.",
    },
    {
      name: "skipped",
      style: "plain",
      value: (row) => row.skipped,
      about: "The planned runs that the race saved.",
    },
    {
      name: "ratio",
      style: "number",
      value: (row) => ratioOf(row.config),
      about: `With the first row as the base, on the instances that both finished. ${GLOSSARY.compare.ratio} The race's own score also charges unfinished runs.`,
    },
  ];
  return section(
    "race",
    title,
    paragraph(
      "A config was dropped once another was shown to be better. Those that ran to the end were not told apart.",
    ),
    table({ id: "race", noun: "config", rows: standings, columns }),
  );
}
