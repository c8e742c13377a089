// The runs that did not finish, and the instances on which configs give different answers.

import { disagreements } from "page/compute/disagreements.js";
import { count, list, shortened } from "page/compute/format.js";
import { groupBy, unique } from "page/compute/lists.js";
import { data } from "page/data.js";
import { conclusion } from "page/dom.js";

const NAMED = 3;

/** @param {Run} run */
const answerUnder = ({ answer, config }) =>
  `${answer === null ? "no answer" : `\`${shortened(answer, 60)}\``} under \`${config}\``;

/** @param {Disagreement[]} found */
export const disagreementText = (found) =>
  list(
    found.map(
      ({ instance, examples }) => `\`${instance}\` (${list(examples.map(answerUnder), 4)})`,
    ),
    NAMED,
  );

/** @type {(found: Disagreement[]) => Conclusion} */
export const disagreementLead = (found) => ({
  headline: `The configs disagree on the answer of ${count(found.length, "instance")}`,
  figures: [{ label: "answers differ", text: disagreementText(found) }],
  next: null,
});

/** @param {Run} run */
const placeOf = ({ instance, config }) =>
  `\`${instance}\`${data.configs.length > 1 ? ` under \`${config}\`` : ""}`;

/** @param {Selected} selected It gives null if every run finished, and the answers agree. */
export function runFaults({ runs }) {
  const ended = runs.filter((run) => !run.isPending);
  const [unfinished, found] = [ended.filter((run) => !run.isFinished), disagreements(runs)];
  if (unfinished.length + found.length === 0) return null;
  const byStatus = Array.from(
    groupBy(unfinished, (run) => run.status),
    ([label, members]) => ({
      label,
      text: `${count(members.length, "run")}: ${list(unique(members.map(placeOf)), NAMED)}`,
    }),
  );
  const { headline, figures } =
    found.length > 0
      ? disagreementLead(found)
      : {
          headline: `${unfinished.length} of ${count(ended.length, "run")} did not finish`,
          figures: [],
        };
  const lead = { headline, figures: [...figures, ...byStatus], next: null };
  return conclusion(lead, { id: "faults" });
}
