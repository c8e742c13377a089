// The standings of a race, as the race itself scored them.

import { allRuns, data } from "page/data.js";
import { lacking, named, paragraph, section } from "page/dom.js";
import { link } from "page/links.js";
import { table } from "page/table.js";

const TITLE = "The race's standings";

/** @type {(race: Race, placing: Placing) => string} */
function resultOf({ scoring, standings }, { place, is_worse, is_dropped }) {
  if (is_dropped) return "dropped";
  if (is_worse) return "worse";
  if (!scoring.is_over) return "still in the race";
  const hasWon = standings.slice(1).every(([, other]) => other.is_worse);
  if (place === 1) return hasWon ? "won" : "leads";
  return "not told from the first";
}

/** @type {(race: Race, id: string) => Child[]} */
function standingsOf(race, id) {
  const { scoring, standings } = race;
  const [[first]] = standings;
  const rows = standings.map(([config, placing]) => ({ config, ...placing }));
  const metric = scoring.metric === null ? "elapsed time" : `\`${scoring.metric}\``;
  /** @type {Column<(typeof rows)[0]>[]} */
  const columns = [
    {
      name: "config",
      value: (row) => row.config,
      show: ({ config }) =>
        config === first ? named(config) : link({ base: first, new: config }, named(config)),
    },
    { name: "result", value: (row) => resultOf(race, row), wraps: true },
    {
      name: "instances",
      style: "plain",
      value: (row) => row.instances,
      about: "The number of instances on which it was scored.",
    },
    {
      name: "unfinished",
      style: "plain",
      value: (row) => row.unfinished,
      about: "Its runs that timed out, failed or answered wrongly.",
    },
    {
      name: "ratio",
      style: "number",
      value: (row) => row.ratio,
      about: "Its score over that of the first row, on those instances.",
    },
  ];
  return [
    paragraph(
      `The score is the geometric mean of ${metric}, with a penalty for each unfinished run.`,
      `${scoring.is_better_higher ? "Higher" : "Lower"} is better. It does not depend on the page's clock.`,
      "A config was dropped once another was shown to be better.",
    ),
    table({ id, noun: "config", rows, columns }),
  ];
}

/** @param {Selected} selected */
export function raceSections(selected) {
  const { config, condition } = data.command;
  const isNarrowed = config !== null || condition !== null;
  return data.races.map((race, position) => {
    const id = position === 0 ? "race" : `race-${position + 1}`;
    const configs = new Set(race.standings.map(([name]) => name));
    const isWhole = allRuns.every((run) => selected.runSet.has(run) || !configs.has(run.config));
    if (isWhole && !isNarrowed) return section(id, TITLE, standingsOf(race, id));
    const cause = isNarrowed
      ? ", and this page is of only some"
      : "; clear the selection to see it";
    return section(id, TITLE, lacking(`a race is judged on all its runs${cause}`));
  });
}
