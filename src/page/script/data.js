// The campaign that is embedded in the page.

import { printable, qualified, shortened } from "page/compute/format.js";
import { groupBy } from "page/compute/lists.js";
import { decodeMatrix } from "page/compute/matrix.js";
import { runsOf } from "page/compute/runs.js";

/** @param {string} id An element that holds gzip in base64. */
async function unpack(id) {
  const response = await fetch(`data:;base64,${document.getElementById(id)?.textContent}`);
  const bytes = /** @type {ReadableStream<BufferSource>} */ (response.body);
  return new Response(bytes.pipeThrough(new DecompressionStream("gzip")));
}

/** @type {Data} */
export const data = await (await unpack("packed-data")).json();
export const [instanceField, configField] = data.fields;
export const allRuns = runsOf(data);

export const [shares, stacks, calls, lines] = await Promise.all(
  /** @type {const} */ (["shares", "stacks", "calls", "lines"]).map(async (name) => {
    const bytes = await (await unpack(`packed-${name}`)).arrayBuffer();
    return decodeMatrix(data.profiles[name], new Uint8Array(bytes));
  }),
);

export const functions = data.profiles.functions.map(([name, module, folded]) => ({
  name: name ?? module ?? "",
  /** The name without compiler suffixes, by which `compare` matches functions across builds. */
  folded: folded ?? name ?? module ?? "",
  module: name === null ? null : module,
  label: qualified(name, module),
}));

const positions = new Map(functions.map(({ label }, position) => [label, position]));
const byFoldedName = groupBy(functions.keys(), (position) => functions[position].folded);
const shortNames = new Map(data.profiles.short_names);

/** @type {(name: string, width: number) => string} A function's short form is like no other's. */
export const shortName = (name, width) => printable(shortNames.get(name) ?? shortened(name, width));

/** @param {number} position The function's name, with its module if another has that name too. */
export function distinctName(position) {
  const { name, folded, label } = functions[position];
  const namesakes = byFoldedName.get(folded)?.filter((other) => functions[other].name === name);
  return Number(namesakes?.length) > 1 ? label : name;
}

/** @param {string | null} label As `qualified` gives it. */
export const findFunction = (label) => positions.get(label ?? "");

/** @param {string} name It is found only if exactly one function has this folded name. */
export const findFolded = (name) =>
  byFoldedName.get(name)?.length === 1 ? byFoldedName.get(name)?.[0] : undefined;
