"use strict";

// A cell's title holds its exact value.
for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const heading = /** @type {HTMLTableCellElement} */ (button.parentElement);
    const table = /** @type {HTMLTableElement} */ (heading.closest("table"));
    const isNumber = heading.classList.contains("number");
    const current = heading.getAttribute("aria-sort");
    const descending = current ? current === "ascending" : isNumber;
    for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

    /** @type {(first: HTMLTableRowElement, second: HTMLTableRowElement) => number} */
    const order = (first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex].title);
      const emptyLast = Number(a === "") - Number(b === "");
      const ascending = isNumber ? Number(a) - Number(b) : a.localeCompare(b);
      return emptyLast || (descending ? -ascending : ascending);
    };
    const body = table.tBodies[0];
    body.append(...[...body.rows].sort(order));
  });
}

/** @param {string} selector */
const element = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @type {(offset: number, size: number, items: string[]) => number} */
const indexAt = (offset, size, items) =>
  Math.min(items.length - 1, Math.max(0, Math.floor((offset / size) * items.length)));

/** @type {{functions: string[], instances: string[], shares: string[][]}} */
const map = JSON.parse(element("#heat-map script").textContent);
const cells = element("#heat-map .cells");
const tooltip = element("#tooltip");
cells.addEventListener("mouseleave", () => (tooltip.hidden = true));
cells.addEventListener("mousemove", (event) => {
  const box = cells.getBoundingClientRect();
  const column = indexAt(event.clientX - box.left, box.width, map.instances);
  const row = indexAt(event.clientY - box.top, box.height, map.functions);
  tooltip.textContent = `${map.functions[row]}\n${map.shares[row][column]} of ${map.instances[column]}`;
  tooltip.hidden = false;
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - 540))}px`;
  tooltip.style.top = `${event.clientY + 16}px`;
});
