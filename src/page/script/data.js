// The campaign that is embedded in the page.

import { groupBy } from "page/lists.js";

/** @param {string} id An element that holds gzip in base64. */
export async function unpack(id) {
  const response = await fetch(`data:;base64,${document.getElementById(id)?.textContent}`);
  const bytes = /** @type {ReadableStream<BufferSource>} */ (response.body);
  return new Response(bytes.pipeThrough(new DecompressionStream("gzip")));
}

/** @type {Data} */
export const data = await (await unpack("packed-data")).json();

export const [instanceField, configField, , statusField] = data.fields;
export const allRuns = instanceField.codes.map((_, run) => run);

/** @type {(field: Field, run: number) => string | null} */
export const textOf = (field, run) => field.texts[field.codes[run]] ?? null;

/** @param {number} run */
export const instanceOf = (run) => instanceField.texts[instanceField.codes[run]];

/** @param {number} run */
export const configOf = (run) => configField.texts[configField.codes[run]];

/** @param {number} run */
export const isFinished = (run) => textOf(statusField, run) === "ok";

/** @param {string | null} id */
export const findField = (id) => data.fields.find((field) => field.id === id);

/**
 * A function as `--function` takes it. A module has no name, and a category no module.
 * @type {(name: Cell, module: Cell) => string}
 */
export const qualified = (name, module) =>
  name !== null && module !== null ? `${name} @ ${module || "?"}` : String(name ?? module ?? "");

export const functions = data.profiles.functions.map(([name, module, folded]) => ({
  name: name ?? module ?? "",
  /** The same in every build, as `compare` matches it. */
  folded: folded ?? name ?? module ?? "",
  module: name === null ? null : module,
  qualified: qualified(name, module),
}));

const positions = new Map(functions.map((own, position) => [own.qualified, position]));

/** @param {string | null} label As `qualified` gives it. */
export const findFunction = (label) => positions.get(label ?? "");

const namesakes = groupBy(functions.keys(), (position) => functions[position].folded);

/** @param {string} name */
export const onlyNamed = (name) =>
  namesakes.get(name)?.length === 1 ? namesakes.get(name)?.[0] : undefined;
