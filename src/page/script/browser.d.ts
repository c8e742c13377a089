// The types that the views share, and the part of Plotly that they use.

/** New values for parameters of the address. Null or undefined removes a parameter. */
type Changes = Record<string, string | string[] | null | undefined>;
/** A child of an element. Null, undefined and false are skipped. */
type Child = Node | string | null | undefined | false;
type Children = (Child | Child[])[];
/** A text, or false where it does not apply. */
type Phrase = string | false;
/** A function listens to the event of its name. */
type Attributes = Record<string, Cell | boolean | undefined | ((event: any) => unknown)>;
type View = (selected: Selected) => Child[];
/** A row of an answer, by the names of its columns. */
type Row = Record<string, Cell>;
type Comparisons = NonNullable<Data["comparisons"]>;

interface Column<R> {
  name: string;
  /** The default is text. */
  style?: Style;
  /** A column without a value is a chart. */
  value?: (row: R) => Cell;
  show?: (row: R) => Child;
  wraps?: boolean;
}

interface PlotPoint {
  curveNumber: number;
  /** A heat map's is its row and column. */
  pointNumber: number & [number, number];
}

interface PlotElement extends HTMLElement {
  on(name: string, handler: (event: { points: PlotPoint[]; event: MouseEvent }) => void): void;
}

declare const Plotly: {
  newPlot(
    element: HTMLElement,
    traces: object[],
    layout: object,
    config: object,
  ): Promise<PlotElement>;
  purge(element: Element): void;
  toImage(element: HTMLElement, options: object): Promise<string>;
};
