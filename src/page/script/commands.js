// The commands that give the page's numbers for the selected runs.

import { printable } from "page/compute/format.js";
import { data } from "page/data.js";
import { html } from "page/dom.js";

/** @param {string} word */
function shellQuoted(word) {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  if (printable(word) !== word) {
    const escaped = (/** @type {number} */ byte) =>
      /[\w ]/.test(String.fromCharCode(byte))
        ? String.fromCharCode(byte)
        : `\\x${byte.toString(16).padStart(2, "0")}`;
    return `$'${Array.from(new TextEncoder().encode(word), escaped).join("")}'`;
  }
  if (word.includes("'") && !/["$`\\!]/.test(word)) return `"${word}"`;
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {string} sql It may end in a comment, which would hide a `)` on the same line. */
const parenthesised = (sql) => (sql.includes("--") ? `(${sql}\n)` : `(${sql})`);

/**
 * @param {string[]} words What follows `hotspotdb query`: the question, then flags with their values.
 * @param {Selected} selected
 */
export function command(words, selected) {
  const { database, config, condition } = data.command;
  const conditions = [condition ?? "", selected.condition].filter(Boolean);
  const where = conditions.length > 1 ? conditions.map(parenthesised).join(" AND ") : conditions[0];
  const flags = words.slice(1);
  if (config !== null) flags.push("--config", config);
  if (where) flags.push("--where", where);
  flags.push(...database);
  const line = ["hotspotdb query", words[0]];
  for (let position = 0; position < flags.length; position += 2) {
    const [flag, argument] = flags.slice(position);
    line.push(flag + (argument.startsWith("-") ? "=" : " ") + shellQuoted(argument));
  }
  return html("code", { class: "command" }, line.join(" "));
}

/** @type {(text: string, words: string[], selected: Selected) => HTMLElement} */
export const commandHint = (text, words, selected) =>
  html("p", { class: "same" }, text, command(words, selected));

/** @type {(words: string[], selected: Selected) => HTMLElement} */
export const sameAs = (words, selected) => commandHint("As a command: ", words, selected);
