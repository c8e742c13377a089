// The types that the views share.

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

interface Column<R> {
  name: string;
  /** The default is text. */
  style?: Style;
  /** A column without a value is a chart. */
  value?: (row: R) => Cell;
  show?: (row: R) => Child;
  wraps?: boolean;
  /** What it means, in a sentence. */
  about?: string;
}

/** What a figure is drawn on: its place in the page, or a file. */
interface Sheet {
  width: number;
  isSaved: boolean;
  /** A name in at most `length` characters. A file spells it out below the drawing. */
  cut(name: string, length: number): string;
  /** The same, for a name that may take more room in a file. */
  label(name: string, length: number): string;
}

interface Figure {
  /** The name of the saved file. */
  name: string;
  title: string;
  /** What a saved file must say besides the notes of the figure's section. */
  caveats?(): Phrase[];
  draw(sheet: Sheet): SVGElement;
}

type Legend = { shape: SVGElement; width: number; height: number };

interface PlotPoint {
  x: number;
  y: number;
  /** The ends of a vertical bar. */
  interval?: number[];
  /** Whether the line has a gap before it. */
  isApart?: boolean;
}

interface PlotSeries {
  /** Without a name, it is not in the legend. */
  name?: string;
  points: PlotPoint[];
  colour: string;
  /** The width of a line through the points. */
  line?: number;
  dash?: "dashed" | "dotted";
  symbol?: "dot" | "square" | "diamond" | "cross";
  radius?: number;
  isHollow?: boolean;
  /** Without it, the mouse and the keyboard pass over the series. */
  tip?(point: number): Phrase[];
  open?(point: number): Changes;
}
