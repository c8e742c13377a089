// The flame graph's view: its controls and its caption.

import { remember, setting, state } from "page/address.js";
import { sizeNote } from "page/caveats.js";
import { count, percent } from "page/compute/format.js";
import { data, functions, stacks } from "page/data.js";
import { controls, html, lacking, named, notes, prose, searchBox, section } from "page/dom.js";
import { choice, functionLink, link } from "page/links.js";
import { drawFigures, figure } from "page/plots/figure.js";
import { flameGraph, zoomTo } from "page/views/flame_graph.js";
import { MAX_HITS, searchFrames } from "page/views/flame_search.js";
import { Frame, SMALL_CALLS } from "page/views/flame_tree.js";
import { differenceWeights, meanWeights } from "page/views/flame_weights.js";
import { outcomeRefusal } from "page/views/outcome_filter.js";
import { ONE_CONFIG, ONE_SELECTED, chosenSides } from "page/views/sides.js";
import { verdict } from "page/views/verdict.js";

/** @import { Weights } from "page/views/flame_weights.js" */

const MAX_LINKS = 10;
const ORDERS = ["callers first", "inverted"];

/** @param {Frame} frame It may merge functions of the same name from several modules. */
function functionLinks({ positions }) {
  return positions.slice(0, MAX_LINKS).map((position) => {
    const module = positions.length > 1 && [" in ", named(functions[position].module || "?", 24)];
    return html("span", {}, "Open ", functionLink(position), module);
  });
}

/**
 * Buttons that zoom to each hit in turn, widest first.
 * @type {(hits: Frame[], zoomed: Frame) => HTMLElement[]}
 */
function stepper(hits, zoomed) {
  const position = hits.indexOf(zoomed);
  /** @type {(id: string, text: string, target: number) => HTMLElement} */
  const button = (id, text, target) =>
    html("button", { id, click: () => zoomTo(hits.at(target % hits.length) ?? zoomed) }, text);
  const all = (hits.length === MAX_HITS ? "the widest " : "") + count(hits.length, "hit");
  return [
    button("previous-hit", "Previous", Math.max(position, 0) - 1),
    button("next-hit", "Next", position + 1),
    html("span", { id: "hit" }, position < 0 ? all : `${position + 1} of ${all}`),
  ];
}

/** @type {(weights: Weights, isInverted: boolean) => Child[]} */
function graph(weights, isInverted) {
  const root = Frame.root(weights.selfWeights, weights.names, isInverted);
  const zoomNames = state().getAll("zoom");
  const zoomed = root.descend(zoomNames);
  const [holder, steps] = [html("div"), html("span", { class: "controls" })];
  const found = html("span", { id: "matched", role: "status" });
  const caption = [
    weights.caption,
    isInverted
      ? " The top row is where the time is spent, with the callers below."
      : " Callers stand above what they call.",
    zoomed !== root && ` The full width is ${percent(zoomed.size / root.size)} of all stacks.`,
  ];
  const fill = () => {
    const search = searchFrames(weights, root);
    const draw = (/** @type {Sheet} */ sheet) => flameGraph(root, zoomed, weights, search, sheet);
    const words = prose(caption.filter(Boolean).join(""));
    holder.replaceChildren(figure({ name: "flame-graph", title: weights.title, draw }, words));
    found.textContent = search.result;
    steps.replaceChildren(...(search.hits.length > 0 ? stepper(search.hits, zoomed) : []));
  };
  const search = searchBox("flame-search", "Search frames", setting("search"), (text) => {
    remember({ search: text || null, match: null });
    fill();
    drawFigures();
  });
  search.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") document.getElementById("next-hit")?.click();
  });
  fill();
  const pruned = sizeNote(stacks, "call path");
  const warnings = [
    zoomed.trail.length < zoomNames.length &&
      "the selected stacks lack the frame that was zoomed in on",
    ...weights.notes,
    pruned && `${pruned}; their time is in \`${SMALL_CALLS}\``,
  ];
  const zoomOut = zoomNames.length > 0 && link({ zoom: null }, "Zoom out");
  const help = "Click a frame to zoom in, or use the arrow keys and Enter.";
  return [
    controls(search, found, steps, zoomOut, functionLinks(zoomed)),
    holder,
    html("p", { class: "same" }, help),
    notes(warnings),
  ];
}

/** @param {Selected} selected */
export function flameView(selected) {
  if (stacks.head.error !== null)
    return [section("flame", "Flame graph", lacking(stacks.head.error))];
  const isInverted = setting("order") === "inverted";
  const isDifference = setting("mode") === "difference";
  const [{ comparisons }, refusal] = [data, isDifference && outcomeRefusal(selected)];
  const chosen =
    comparisons && isDifference && !refusal ? chosenSides(comparisons, selected) : null;
  const difference = chosen && differenceWeights(chosen);
  const weights = isDifference
    ? (difference ?? (comparisons ? ONE_SELECTED : ONE_CONFIG))
    : meanWeights(selected.runs);
  const setOrder = (/** @type {string} */ order) => ({ order, zoom: null });
  const choices = controls(
    choice("Order", "order", ORDERS, ORDERS[Number(isInverted)], setOrder),
    choice("Show", "mode", ["mean", "difference"], isDifference ? "difference" : "mean"),
    chosen?.choices,
  );
  if (refusal) return [section("flame", "Flame graph", choices, refusal)];
  const heading = chosen && [notes(chosen.warnings), ...verdict(chosen, selected)];
  const isLacking = typeof weights === "string" || "what" in weights;
  const body = isLacking ? lacking(weights) : graph(weights, isInverted);
  return [section("flame", "Flame graph", choices, heading, body)];
}
