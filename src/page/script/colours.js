// The colours of drawings. Each has its value for white paper here, and the style sheet gives another
// in dark mode. In both modes, marks have a contrast of 3:1 with the page, and text has 4.5:1.

/** @type {(name: string, onWhite: string) => string} */
const themed = (name, onWhite) => `var(--dark-${name}, ${onWhite})`;

/** @param {string} colour */
export const onWhitePaper = (colour) => colour.replace(/^var\(.*, (#\w+)\)$/, "$1");

// After Okabe and Ito's palette, which colour-blind readers can tell apart.
export const BLUE = themed("blue", "#0072b2");
export const SKY = themed("sky", "#3a97d0");
export const TEAL = "#009e73";
export const ORANGE = "#b87d00";
export const VERMILION = "#d55e00";
export const PINK = "#c0629a";
export const GREY = "#767f8a";
export const FAINT = themed("faint", "#e4e8ed");
export const INK = themed("ink", "#1c2430");

export const SERIES = [BLUE, VERMILION, TEAL, ORANGE, PINK, SKY, INK];

/** The steps of a colour scale from least to most, each with the colour of text on it. */
export const SHADES = "#8497a6 #4f97a8 #217c9c #2b62a3 #44459c #5c2585 #5a0a50 #2b0216"
  .split(" ")
  .map((onWhite, step) => ({
    fill: themed(`shade-${step}`, onWhite),
    text: themed(step < 1 ? "on-dim" : "on-bright", step < 2 ? "#000000" : "#ffffff"),
  }));

/** @param {Cell | undefined} verdict */
export const verdictColour = (verdict) =>
  verdict === "faster" ? BLUE : verdict === "slower" ? VERMILION : GREY;
