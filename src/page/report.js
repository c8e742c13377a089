"use strict";

// A cell's title holds its exact value.
for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement;
    const isNumber = heading.classList.contains("number");
    const current = heading.getAttribute("aria-sort");
    const descending = current ? current === "ascending" : isNumber;
    for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

    const body = heading.closest("table").tBodies[0];
    const value = (row) => row.cells[heading.cellIndex].title;
    const compare = (a, b) => (isNumber ? Number(a) - Number(b) : a.localeCompare(b));
    const emptyLast = (a, b) => (value(a) === "") - (value(b) === "");
    const order = (a, b) => emptyLast(a, b) || compare(value(a), value(b)) * (descending ? -1 : 1);
    body.append(...[...body.rows].sort(order));
  });
}

const map = JSON.parse(document.querySelector("#heat-map script").textContent);
const cells = document.querySelector("#heat-map .cells");
const tooltip = document.getElementById("tooltip");
cells.addEventListener("mouseleave", () => (tooltip.hidden = true));
cells.addEventListener("mousemove", (event) => {
  const box = cells.getBoundingClientRect();
  const index = (offset, size, items) => Math.min(items.length - 1, Math.max(0, Math.floor((offset / size) * items.length)));
  const column = index(event.clientX - box.left, box.width, map.instances);
  const row = index(event.clientY - box.top, box.height, map.functions);
  tooltip.textContent = `${map.functions[row]}\n${map.shares[row][column]} of ${map.instances[column]}`;
  tooltip.hidden = false;
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - 540))}px`;
  tooltip.style.top = `${event.clientY + 16}px`;
});
