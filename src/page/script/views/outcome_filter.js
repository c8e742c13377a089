// Refuses to set times against each other if the runs were chosen by how they ended.

import { count, list } from "page/compute/format.js";
import { groupBy, largestFirst } from "page/compute/lists.js";
import { hiddenByOutcome } from "page/compute/selection.js";
import { allRuns, data } from "page/data.js";
import { html, paragraph } from "page/dom.js";
import { clearingLink } from "page/filters.js";

/** @param {Selected} selected It gives null if the selection is fair. */
export function outcomeRefusal(selected) {
  const fields = data.outcome_fields
    .map((position) => data.fields[position])
    .filter((field) => selected.filters.has(field));
  const hidden = hiddenByOutcome(selected, fields, allRuns);
  if (hidden.length === 0) return null;
  const names = fields.map(({ id }) => `\`${id}\``).join(" and ");
  const byConfig = largestFirst(groupBy(hidden, (run) => run.config)).map(
    ([config, runs]) => `${count(runs.length, "run")} of \`${config}\``,
  );
  return html(
    "div",
    { class: "lacking" },
    paragraph(
      `No times are compared, because the filter on ${names} chooses runs by how they ended.`,
      `It hides ${list(byConfig, 3)}, so a config that fails more often or is slower could look faster.`,
    ),
    html("p", {}, clearingLink(fields, "Compare without that filter")),
  );
}
