// The flame graph's view: its controls, its caption and its search.

import { go, remember, setting, state } from "page/address.js";
import { sizeNotes } from "page/caveats.js";
import { data, functions, instanceOf } from "page/data.js";
import {
  byId,
  choice,
  controls,
  functionLink,
  html,
  lacking,
  link,
  named,
  notes,
  paragraph,
  section,
} from "page/dom.js";
import { figure, markupOf } from "page/drawing.js";
import { count, percent } from "page/format.js";
import { mean, unique } from "page/lists.js";
import { stacks } from "page/matrix.js";
import { verdict } from "page/views/compare.js";
import { MAX_ROWS, flameGraph } from "page/views/flame_graph.js";
import { Frame, SMALL_CALLS, matchedWeight } from "page/views/flame_tree.js";
import { differenceWeights, meanWeights } from "page/views/flame_weights.js";
import { ONE_CONFIG, chosenSides } from "page/views/pairs.js";

/** @import { Weights } from "page/views/flame_weights.js" */

const MATCH_COLOUR = "#e08ae0";
const MAX_LINKS = 10;

/** @type {(position: number, _: number, all: number[]) => HTMLElement} */
const opener = (position, _, all) =>
  html(
    "span",
    {},
    "Open ",
    functionLink(position),
    all.length > 1 && [" in ", named(functions[position].module || "?", 24)],
  );

/** @type {(weights: Weights, isInverted: boolean) => import("page/dom.js").Child[]} */
function graph(weights, isInverted) {
  const root = Frame.root(weights.sides, weights.names, isInverted);
  const trail = state().getAll("zoom");
  let zoomed = root;
  for (const name of trail) {
    const child = zoomed.children.find((own) => own.name === name);
    if (!child) break;
    zoomed = child;
  }
  const [holder, found, cut] = [
    html("div"),
    html("span", { id: "matched", role: "status" }),
    html("span"),
  ];
  const allNames = unique(weights.names);
  const draw = () => {
    const [sought, isExact] = [setting("search") ?? "", setting("match") === "exact"];
    const lower = sought.toLowerCase();
    const isLike = (/** @type {string} */ name) =>
      isExact ? name === sought : name.toLowerCase().includes(lower);
    const matching = new Set(
      sought ? allNames.filter((name) => name !== SMALL_CALLS && isLike(name)) : [],
    );
    const matches = (/** @type {string} */ name) => matching.has(name);
    const { element, isCut } = flameGraph({
      root,
      zoomed,
      width: byId("main").clientWidth,
      colour: (frame) =>
        frame.parent && matches(frame.name) ? MATCH_COLOUR : weights.colour(frame),
      describe: (frame) => [frame.name, ...weights.describe(frame, root)],
      zoom: (frame) => go({ zoom: frame.trail.map((own) => own.name) }),
    });
    holder.replaceChildren(element);
    const share = () =>
      mean(weights.sides.map((side) => matchedWeight(side, weights.names, matches))) / root.size;
    found.textContent =
      sought &&
      `${count(matching.size, "name")} found, in ${stacks.head.left_out > 0 ? "at least " : ""}${percent(share())} of all stacks`;
    cut.textContent = isCut
      ? ` Only ${MAX_ROWS} rows are drawn; zoom in on the last for more.`
      : "";
  };
  const input = () => {
    remember({ search: search.value || null, match: null });
    draw();
  };
  const search = html("input", {
    id: "flame-search",
    type: "search",
    value: setting("search"),
    placeholder: "Search frames",
    "aria-label": "Search frames",
    input,
  });
  draw();
  const order = isInverted
    ? "The top row is where the time is spent, with the callers below."
    : "Callers stand above what they call.";
  const pruned = sizeNotes(stacks, "call path").map(
    (note) => `${note}; their time is in \`${SMALL_CALLS}\``,
  );
  const lost =
    zoomed.trail.length < trail.length
      ? ["the selected stacks lack the frame that was zoomed in on"]
      : [];
  return [
    paragraph(`${weights.caption} ${order}`),
    controls(
      search,
      found,
      trail.length > 0 && link({ zoom: null }, "Zoom out"),
      ...zoomed.positions.slice(0, MAX_LINKS).map(opener),
    ),
    figure(
      "flame-graph",
      holder,
      () => markupOf(holder.children[0]),
      "Click a frame to zoom in, or use the arrow keys and Enter.",
      cut,
    ),
    notes([...lost, ...weights.notes, ...pruned]),
  ];
}

/** @param {import("page/selection.js").Selected} selected */
export function flameView(selected) {
  if (stacks.head.error !== null)
    return [section("flame", "Flame graph", lacking(stacks.head.error))];
  const { contest } = data;
  const [isInverted, isDifference] = [
    setting("order") === "inverted",
    setting("mode") === "difference",
  ];
  const chosen = contest && isDifference ? chosenSides(contest) : null;
  const ofMean = () =>
    isDifference
      ? ONE_CONFIG
      : meanWeights(selected.runs, unique(selected.runs.map(instanceOf)).length);
  const weights = chosen ? differenceWeights([chosen.base, chosen.next], selected.runs) : ofMean();
  return [
    section(
      "flame",
      "Flame graph",
      controls(
        choice(
          "Order",
          "order",
          ["callers first", "inverted"],
          isInverted ? "inverted" : "callers first",
          (order) => ({ order, zoom: null }),
        ),
        choice("Show", "mode", ["mean", "difference"], isDifference ? "difference" : "mean"),
        ...(chosen?.choices ?? []),
      ),
      contest && chosen && [notes(chosen.faults), ...verdict(contest, chosen, selected)],
      typeof weights === "string" ? lacking(weights) : graph(weights, isInverted),
    ),
  ];
}
