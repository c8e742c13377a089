// Where time is lost to waiting, and to uneven load between threads or ranks.

import { answerSection } from "page/answers.js";
import { textOf } from "page/compute/runs.js";
import { data } from "page/data.js";
import { lacking, section } from "page/dom.js";
import { GLOSSARY } from "page/glossary.js";
import { instanceLink } from "page/links.js";
import { table } from "page/table.js";

const NO_WAITING = {
  what: "no selected run has several ranks, or a measurement of its waiting",
  fix: "run `hotspotdb record`, with `{profile}` in the command for the ranks of an MPI program",
};

const { ranks, rank_load: loads, blocked_time: blocked, queued_time: queued } = data.runs;

/** @param {Run} run */
const hasWaiting = ({ index }) =>
  ranks[index] > 0 || blocked[index] !== null || queued[index] !== null;

/** @param {Run} run */
const faultOf = (run) => (run.lacksRanks ? "lacks ranks" : run.isStale ? "stale" : null);

/** @type {Column<Run>[]} */
export const WAITING_COLUMNS = [
  { name: "ranks", style: "plain", value: ({ index }) => ranks[index] || null },
  {
    name: "rank imbalance",
    style: "share",
    value: ({ index }) => loads[index]?.[0] ?? null,
    about: GLOSSARY.threading.imbalance,
  },
  { name: "busiest rank", value: ({ index }) => loads[index]?.[1] ?? null },
  {
    name: "blocked",
    style: "seconds",
    value: ({ index }) => blocked[index],
    about:
      "The time in which none of the run's threads could run, as when all sleep or wait for a disk.",
  },
  {
    name: "queued",
    style: "seconds",
    value: ({ index }) => queued[index],
    about: "The time that its threads were ready and had no core.",
  },
  { name: "caveat", value: faultOf },
];

/** @param {Selected} selected */
export function waitingView(selected) {
  const rows = selected.runs.filter(hasWaiting);
  /** @type {Column<Run>[]} */
  const columns = [
    { name: "instance", value: (run) => run.instance, show: (run) => instanceLink(run.instance) },
    { name: "config", value: (run) => run.config },
    { name: "repeat", value: (run) => textOf(data.fields[2], run) },
    { name: data.time_name, style: "seconds", value: (run) => run.cpuTime },
    ...WAITING_COLUMNS,
  ];
  const options = { id: "threading", noun: "row" };
  return [
    answerSection("Waiting and uneven load", data.asked.threading, selected, options),
    section(
      "waiting",
      "Ranks and waiting, run by run",
      rows.length > 0 ? table({ id: "waiting", noun: "run", rows, columns }) : lacking(NO_WAITING),
    ),
  ];
}
