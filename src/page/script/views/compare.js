// One config against another.

import { answerTable, framed, rowsOf } from "page/answers.js";
import { command } from "page/commands.js";
import { allRuns, data } from "page/data.js";
import {
  controls,
  html,
  lacking,
  link,
  named,
  notes,
  paragraph,
  prose,
  section,
} from "page/dom.js";
import { interval } from "page/row_charts.js";
import { table } from "page/table.js";
import { cactus } from "page/views/cactus.js";
import { historySection } from "page/views/history.js";
import { ONE_CONFIG, chosenSides, problemsOf } from "page/views/pairs.js";
import { scatter, unfinishedPairs } from "page/views/scatter.js";

/** @import { Contest } from "page/views/pairs.js" */
/** @import { Selected } from "page/selection.js" */

const CHART = { name: "ratio, from ¼ to 4", show: interval };

/** @type {(sides: Side[], selected: Selected) => boolean} */
const hasAllRuns = (sides, selected) =>
  selected.isWhole ||
  problemsOf(sides, allRuns).every((problem) =>
    problem.runs.flat().every((run) => selected.has[run]),
  );

/**
 * The verdict in a sentence, or the command that gives it.
 * @param {Contest} contest
 * @param {ReturnType<typeof chosenSides>} chosen
 * @param {Selected} selected
 */
export function verdict(contest, { base, next, comparison }, selected) {
  const asking = command(
    ["compare", "--base", base.name, "--new", next.name, ...contest.arguments],
    selected,
  );
  if (!comparison)
    return [
      html(
        "p",
        { class: "notice" },
        "To stay small, the page has no verdict on this pair. For it, run ",
        asking,
      ),
    ];
  const { error, lead } = comparison.functions;
  if (error !== null) return [lacking(error)];
  const notice =
    "This verdict was computed for all the runs of both sides, and not for the selection. For that, run ";
  return [
    !hasAllRuns([base, next], selected) && html("p", { class: "notice" }, notice, asking),
    html("p", { class: "lead", id: "verdict" }, prose(lead ?? "")),
  ];
}

/** @type {(contest: Contest, base: Side, selected: Selected) => import("page/dom.js").Child} */
function everyRival({ sides, comparisons }, base, selected) {
  const rivals = sides.filter((side) => side.family === base.family && side !== base);
  const rows = rivals.map((side) => {
    const answer = comparisons.find(
      (own) => sides[own.sides[0]] === base && sides[own.sides[1]] === side,
    )?.functions;
    const why = answer
      ? (answer.error?.split("\n")[0] ?? null)
      : "not computed; open it for the command";
    return { name: side.name, total: answer && rowsOf(answer)[0], why };
  });
  /** @type {(name: string, style: Style) => import("page/table.js").Column<(typeof rows)[0]>} */
  const figure = (name, style) => ({ name, style, value: (row) => row.total?.[name] ?? null });
  const listed = table({
    id: "rivals",
    noun: "config",
    rows,
    columns: [
      {
        name: "new",
        value: (row) => row.name,
        show: (row) => link({ view: "compare", base: base.name, new: row.name }, named(row.name)),
      },
      figure("n", "plain"),
      ...["ratio", "low", "high"].map((name) => figure(name, "number")),
      figure("verdict", "text"),
      { name: "why there is none", value: (row) => row.why, wraps: true },
      { name: CHART.name, show: (row) => row.total && interval(row.total) },
    ],
  });
  const whole =
    !hasAllRuns([base, ...rivals], selected) &&
    html(
      "p",
      { class: "notice" },
      "These were computed for all the runs of the page, and not for the selection. Open one for its command.",
    );
  const caution = paragraph(
    "Each ratio is over the instances that both finished, and each verdict is judged alone: among many configs, about 1 in 20 that are alike get one by chance.",
  );
  return (
    rivals.length > 1 &&
    section(
      "rivals",
      ["Every config against ", html("code", {}, named(base.name))],
      whole,
      caution,
      listed,
    )
  );
}

/** @type {(comparison: Comparison, sides: Side[], selected: Selected) => HTMLElement[]} */
function explanation({ functions, instances }, sides, selected) {
  if (functions.error !== null) return [];
  const isWhole = hasAllRuns(sides, selected);
  const keys = new Set(problemsOf(sides, selected.runs).map((problem) => problem.key));
  const rows = rowsOf(instances).filter((row) =>
    keys.has(JSON.stringify([row.instance, row.config])),
  );
  const ofFunctions = answerTable(functions, { id: "changes", noun: "row", chart: CHART });
  const ofInstances = answerTable(instances, { id: "pairs", noun: "instance", chart: CHART, rows });
  const fresh = instances.notes.filter((note) => !functions.notes.includes(note));
  return [
    section(
      "changes",
      "What explains it",
      framed({ ...functions, lead: null }, selected, [ofFunctions], isWhole),
    ),
    section(
      "pairs",
      "Instance by instance",
      framed({ ...instances, notes: fresh }, selected, [ofInstances], isWhole),
    ),
  ];
}

/** @param {Selected} selected */
export function compareView(selected) {
  const { contest } = data;
  if (!contest) return [section("compare", "Comparison", lacking(ONE_CONFIG))];
  const chosen = chosenSides(contest);
  const { base, next, comparison, measure } = chosen;
  const sides = [base, next];
  const absent = sides.find((side) => problemsOf([side], selected.runs).length === 0);
  const family = [
    ...sides,
    ...contest.sides.filter((side) => side.family === base.family && !sides.includes(side)),
  ];
  const judged = hasAllRuns(sides, selected) ? comparison?.instances : undefined;
  const figures = () => [
    measure && scatter(sides, measure, judged, selected.runs),
    cactus(family, measure, selected.runs),
  ];
  const { solved } = contest;
  return [
    section(
      "compare",
      [html("code", {}, named(next.name)), " against ", html("code", {}, named(base.name))],
      controls(
        ...chosen.choices,
        data.profiles.stacks.error === null &&
          link(
            { view: "flame", base: base.name, new: next.name, mode: "difference" },
            "Differential flame graph",
          ),
      ),
      notes(chosen.faults),
      absent
        ? lacking(
            `the selection has no run of \`${absent.name}\`; widen it, or choose another side`,
          )
        : [...verdict(contest, chosen, selected), html("div", { class: "figures" }, figures())],
    ),
    ...(comparison && !absent ? explanation(comparison, sides, selected) : []),
    measure && !absent && unfinishedPairs(sides, measure, selected.runs),
    everyRival(contest, base, selected),
    section(
      "solved",
      "Which config finishes most",
      framed(solved, selected, [answerTable(solved, { id: "solved", noun: "config" })]),
    ),
    historySection(contest.history, selected),
  ];
}
