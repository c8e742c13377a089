// The commands that give the page's numbers for the selected runs.

import { allRuns, data } from "page/data.js";
import { html } from "page/dom.js";
import { count, printable } from "page/format.js";

/** @import { Selected } from "page/selection.js" */

/** @param {string} word */
function quoted(word) {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  if (printable(word) !== word) {
    const escaped = (/** @type {number} */ byte) =>
      /[\w ]/.test(String.fromCharCode(byte))
        ? String.fromCharCode(byte)
        : `\\x${byte.toString(16).padStart(2, "0")}`;
    return `$'${Array.from(new TextEncoder().encode(word), escaped).join("")}'`;
  }
  return word.includes("'") && !/["$`\\!]/.test(word)
    ? `"${word}"`
    : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * @param {string[]} words What follows `hotspotdb query`: the question, then flags with their values.
 * @param {Selected} selected
 */
export function command(words, selected) {
  const { database, config, condition } = data.command;
  const conditions = [condition, selected.condition].filter(Boolean);
  // A comment at the end of the user's own condition would swallow what follows it.
  const both = () =>
    conditions.map((own) => (own?.includes("--") ? `(${own}\n)` : `(${own})`)).join(" AND ");
  const where = conditions.length > 1 ? both() : conditions[0];
  const flags = [
    ...words.slice(1),
    ...(config === null ? [] : ["--config", config]),
    ...(where ? ["--where", where] : []),
    ...database,
  ];
  const line = ["hotspotdb query", words[0]];
  for (let flag = 0; flag < flags.length; flag += 2) {
    line.push(
      flags[flag] + (flags[flag + 1].startsWith("-") ? "=" : " ") + quoted(flags[flag + 1]),
    );
  }
  return html("code", { class: "command" }, line.join(" "));
}

/** @type {(words: string[], selected: Selected) => HTMLElement} */
export const sameAs = (words, selected) =>
  html("p", { class: "same" }, "As a command: ", command(words, selected));

/**
 * Warns that a statistic does not follow the selection.
 * @param {string[]} words
 * @param {Selected} selected
 */
export const wholeSetNotice = (words, selected) =>
  html(
    "p",
    { class: "notice" },
    `This was computed for all ${count(allRuns.length, "run")} of the page, and not for the selection. For that, run `,
    command(words, selected),
  );
