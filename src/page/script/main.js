// Draws the view that the address names, and again whenever the address changes.

import { remember, setting } from "page/address.js";
import { capitalised, plural } from "page/compute/format.js";
import { data } from "page/data.js";
import { byId, html, lacking } from "page/dom.js";
import { closePanel, filterBar } from "page/filters.js";
import { link } from "page/links.js";
import { drawFigures } from "page/plots/figure.js";
import { readSelection } from "page/selected.js";
import { hideTooltip } from "page/tooltip.js";
import { compareView } from "page/views/compare.js";
import { featuresView } from "page/views/features.js";
import { fileMessages } from "page/views/file_messages.js";
import { flameView } from "page/views/flame.js";
import { functionView } from "page/views/function.js";
import { gapsView, hardwareView } from "page/views/health.js";
import { instanceView, instancesView } from "page/views/instances.js";
import { overview } from "page/views/overview.js";
import { sweepsView } from "page/views/sweeps.js";
import { waitingView } from "page/views/waiting.js";

/** @type {[name: string, title: string, view: View][]} */
const TABS = [
  ["overview", capitalised(plural(data.noun)), overview],
  ["instances", "Instances", instancesView],
  ["features", "Features", featuresView],
  ["flame", "Flame graph", flameView],
  ["compare", "Compare", compareView],
  ["sweeps", "Sweeps", sweepsView],
  ["hardware", "Hardware", hardwareView],
  ["waiting", "Waiting", waitingView],
  ["gaps", "Gaps", gapsView],
];

/** @type {Map<string, View>} */
const VIEWS = new Map([
  ...TABS.map(([name, , view]) => /** @type {const} */ ([name, view])),
  ["function", functionView],
  ["instance", instanceView],
  ["all", (selected) => TABS.flatMap(([, , view]) => view(selected))],
]);

const [main, content] = [byId("main"), byId("view")];
/** @type {Map<string, number>} */
const scrolls = new Map();
let [lastPlace, lastWidth] = ["", 0];
let [isPressed, isDue] = [false, false];

/** @param {() => void} redraw It replaces elements. A new element with the same id gets the focus. */
function keepingFocus(redraw) {
  const id = document.activeElement?.id;
  const scrolled = document.querySelector(".panel")?.scrollTop ?? 0;
  redraw();
  document.querySelector(".panel")?.scrollTo(0, scrolled);
  if (id) document.getElementById(id)?.focus({ preventScroll: true });
}

/** @param {Selected} selected */
function drawFilters(selected) {
  byId("filters").replaceChildren(...filterBar(selected));
  const panel = document.querySelector(".panel");
  const overflow =
    (panel?.getBoundingClientRect().right ?? 0) - document.documentElement.clientWidth;
  if (overflow > 0) panel?.setAttribute("style", `left: ${-overflow - 8}px`);
}

/** @param {string} current */
function drawTabs(current) {
  const tab = { function: "overview", instance: "instances" }[current] ?? current;
  const links = [...TABS, ["all", "All"]].map(([name, title]) => {
    const element = Object.assign(link({ view: name }, title), { id: `tab-${name}` });
    if (name === tab) element.setAttribute("aria-current", "page");
    return element;
  });
  byId("tabs").replaceChildren(...links);
}

function render() {
  isDue = false;
  const name = setting("view") ?? (data.comparisons?.is_asked ? "compare" : "overview");
  const [selected, view] = [readSelection(), VIEWS.get(name)];
  scrolls.set(lastPlace, scrollY);
  hideTooltip();
  keepingFocus(() => {
    drawFilters(selected);
    drawTabs(name);
    byId("summary").hidden = !(name === "overview" || name === "all") || !selected.isWhole;
    const empty = view
      ? "no run meets the selection; widen or clear it"
      : `the link names the view \`${name}\`, which this page does not have`;
    const children =
      view && selected.runs.length > 0
        ? [...view(selected), fileMessages(selected)]
        : lacking(empty);
    content.replaceChildren(html("div", {}, children));
    drawFigures();
  });
  const place = [name, setting("function"), setting("instance")].join();
  if (lastPlace && place !== lastPlace) {
    // A history entry has a state only if it was shown before, so Back restores its scroll position.
    scrollTo(0, history.state ? (scrolls.get(place) ?? 0) : 0);
    if (document.activeElement === document.body) main.focus({ preventScroll: true });
  } else if (lastPlace) {
    // The page was shorter while its figures were empty.
    scrollTo(scrollX, scrolls.get(place) ?? 0);
  }
  remember({});
  [lastPlace, lastWidth] = [place, main.clientWidth];
  main.setAttribute("aria-busy", "false");
}

/**
 * A number filter takes effect when a button of the mouse goes down elsewhere. To draw at once would
 * replace the element that is being clicked, so the drawing waits until the button is up.
 */
function renderAfterAnyClick() {
  if (isPressed) isDue = true;
  else render();
}

function release() {
  isPressed = false;
  // The click comes first.
  setTimeout(() => isDue && render());
}

history.scrollRestoration = "manual";
addEventListener("hashchange", renderAfterAnyClick);
// A list that drops down takes the mouse, so the page is not told of its release.
addEventListener(
  "mousedown",
  ({ target, button }) =>
    (isPressed = button === 0 && !(/** @type {Element} */ (target).closest("select"))),
);
for (const name of ["mouseup", "dragend", "blur"]) addEventListener(name, release);
addEventListener("filtersopened", () => keepingFocus(() => drawFilters(readSelection())));
addEventListener("keydown", (event) => event.key === "Escape" && closePanel());
addEventListener("click", (event) => {
  const path = event.composedPath();
  if (!path.some((node) => node instanceof Element && node.matches(".chip, .adder"))) closePanel();
});
let resizeTimer = 0;
addEventListener("resize", () => {
  clearTimeout(resizeTimer);
  resizeTimer = setTimeout(() => main.clientWidth !== lastWidth && render(), 150);
});
byId("loading").remove();
render();
