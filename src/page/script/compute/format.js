// Numbers and names as the command line shows them.

/** The least width at which a shortened name keeps both ends. A terminal needs 33. */
const ROOM_FOR_BOTH_ENDS = 24;

/**
 * Rust rounds an exact half to the even digit, which `toFixed` does not.
 * @type {(value: number, digits: number) => string}
 */
function fixed(value, digits) {
  const isHalfway = Math.abs(value * 2 ** (digits + 1)) % 2 === 1;
  if (!isHalfway) return value.toFixed(digits);
  const places = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return value.toLocaleString("en", { ...places, useGrouping: false, roundingMode: "halfEven" });
}

/** @param {number} value To three significant digits, but with every digit before the point. */
export function rounded(value) {
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size < 1e-4 || size >= 1e9) return value.toExponential(2).replace("+", "");
  // What rounds up to the next power of ten has one decimal less.
  return fixed(value, Math.max(0, 2 - Math.floor(Math.log10(size / 0.9995))));
}

/** @param {number} value From 0 to 100. */
function percentage(value) {
  if (value > 0 && value < 0.05) return "<0.1%";
  return Math.abs(value) < 0.05 ? "0.0%" : `${fixed(value, 1)}%`;
}

/** @param {number} share */
export const percent = (share) => percentage(100 * share);

/** @param {number} value */
function withPrefix(value) {
  const step = Math.min(5, Math.floor(Math.log10(Math.abs(value)) / 3));
  if (step > 0) return rounded(value / 1000 ** step) + " kMGTP"[step];
  return Number.isInteger(value) ? String(value) : rounded(value);
}

/** @param {string} text Its control characters, and those that reverse text, become escapes. */
export const printable = (text) =>
  text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u{${character.charCodeAt(0).toString(16)}}`,
  );

/** @type {(cell: Cell, style: Style) => string} */
export function display(cell, style) {
  if (typeof cell !== "number") return printable(cell ?? "");
  if (style === "share" || style === "fraction") return percent(cell);
  if (style === "percent") return percentage(cell);
  if (style === "seconds") return `${rounded(cell)}s`;
  if (style === "count") return withPrefix(cell);
  if (style === "number") return rounded(cell);
  return String(Number.isInteger(cell) ? cell : Number(cell.toPrecision(12)));
}

/**
 * A function as `--function` takes it. A module has no function name, and a category has no module.
 * @type {(name: Cell, module: Cell) => string}
 */
export const qualified = (name, module) =>
  name !== null && module !== null ? `${name} @ ${module || "?"}` : String(name ?? module ?? "");

/** @param {string} name */
function withoutTemplateArguments(name) {
  let [kept, depth] = ["", 0];
  const pieces = /<(?:cl)?init>|operator(?:<=>|[<>]{1,2}=?|->)|->|[<>]|[^<>o-]+|./g;
  for (const [piece] of name.matchAll(pieces)) {
    // Rust's `<Type as Trait>::method`, Java's `<init>` and Python's `m.<lambda>` are not arguments.
    const opens = piece === "<" && (depth > 0 || !(kept === "" || kept.endsWith(".")));
    if (piece === ">" && depth > 0) depth--;
    if (depth === 0) kept += opens ? "<…" : piece;
    if (opens) depth++;
  }
  return depth === 0 ? kept : name;
}

/**
 * Removes template arguments first, and then the middle of the name. At a small width, a C++ name
 * keeps only its end, and any other name only its start.
 * @type {(name: string, width: number) => string}
 */
export function shortened(name, width) {
  const text = printable(name);
  const characters = Array.from(text.length > width ? withoutTemplateArguments(text) : text);
  if (characters.length <= width) return characters.join("");
  const head =
    width >= ROOM_FOR_BOTH_ENDS ? Math.floor(width / 3) : text.includes("::") ? 0 : width - 1;
  const tailStart = characters.length - (width - head - 1);
  return [...characters.slice(0, head), "…", ...characters.slice(tailStart)].join("");
}

/** @param {Measure} measure */
export const unquotedName = (measure) => measure.other_name ?? measure.words;

/** @param {Measure} measure */
export const axisTitle = (measure) => unquotedName(measure) + (measure.is_in_seconds ? " (s)" : "");

/** @param {number} ratio */
export const factor = (ratio) => `${ratio < 0.1 ? rounded(ratio) : ratio.toFixed(2)}×`;

/** @type {(number: number, noun: string) => string} */
export const count = (number, noun) => `${number} ${number === 1 ? noun : plural(noun)}`;

/** @param {string} noun */
export const plural = (noun) => (noun.endsWith("y") ? `${noun.slice(0, -1)}ies` : `${noun}s`);

/** @type {(texts: string[], most: number) => string} */
export const list = (texts, most) =>
  texts.slice(0, most).join(", ") + (texts.length > most ? ` and ${texts.length - most} more` : "");

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
