// Okabe and Ito's palette, which colour-blind readers can tell apart. Drawings are always made for a
// white page, and the style sheet inverts them in dark mode.

export const BLUE = "#0072b2";
export const SKY = "#56b4e9";
export const TEAL = "#009e73";
export const ORANGE = "#e69f00";
const VERMILION = "#d55e00";
export const PINK = "#cc79a7";
export const GREY = "#8a929c";
export const FAINT = "#e4e8ed";
export const INK = "#1c2430";

export const SERIES = [BLUE, VERMILION, TEAL, ORANGE, PINK, SKY, INK];

/** @param {Cell | undefined} verdict */
export const verdictColour = (verdict) =>
  verdict === "faster" ? BLUE : verdict === "slower" ? VERMILION : GREY;
