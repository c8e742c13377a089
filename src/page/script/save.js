// Saves a drawing as a file.

import { html } from "page/dom.js";

/**
 * @param {string} name
 * @param {() => string | Promise<string>} markup
 */
export function saveButton(name, markup) {
  const click = async () => {
    const href = URL.createObjectURL(new Blob([await markup()], { type: "image/svg+xml" }));
    html("a", { href, download: `${name}.svg` }).click();
  };
  return html("button", { class: "save", click }, "Save as SVG");
}
