// What the server sends. Each of these types has a twin in Go.

export interface Cell {
  text: string;
  margin?: string;
  truth?: string;
  error?: string;
  outside?: boolean;
  null?: boolean;
  digits?: string;
}

export interface Row {
  cells: Cell[];
  settled?: boolean;
  extra?: boolean;
}

export interface Column {
  name: string;
  type: string;
  numeric: boolean;
  estimated: boolean;
}

export interface Prediction {
  error: string;
  clause?: string;
  sample: string;
  rows: string;
  time: string;
  share: number;
}

export interface View {
  state: "reading" | "estimated" | "exact" | "stopped" | "short";
  columns: Column[];
  rows: Row[];
  count: string;
  time: string;
  read?: string;
  shareRead: number;
  sample?: string;
  settling?: string;
  guarantee?: string;
  notes: { text: string; warning: boolean }[];
  plain: boolean;
  checkable: boolean;
  verdict?: string;
  grade?: "holds" | "differs" | "fails";
  plan?: string[];
  profile?: Prediction[];
}

export interface Picture {
  svg: string;
  width: number;
  height: number;
  spots: { outline: string; title: string; values: [string, string][] }[];
}

export interface Span {
  from: number;
  to: number;
}

export interface Change extends Span {
  insert: string;
}

export interface Outline extends Span {
  sql: string;
  alone: boolean;
  explain: boolean;
  controls: Record<string, string> | null;
}

export interface Fault {
  code: string;
  message: string;
  place?: Span;
}

export interface RunEvent {
  id?: string;
  view?: View;
  error?: Fault;
  session?: string;
}

export interface Entry {
  name: string;
  sql?: string;
  about: string;
}

export interface Table extends Entry {
  size: string;
  columns: Entry[];
  /** A view has none. */
  samples: Entry[] | null;
}

export interface Catalog {
  tables: Table[];
  views: Table[];
  macros: Entry[];
  examples: { title: string; sql: string }[];
  keywords: string[];
  kinds: string[];
  settings: Record<string, string>;
}

export interface Completions {
  word: string;
  rest: string;
  choices?: { text: string; about: string }[];
}

// A facet has more fields, which the page only hands back.
export interface Facet {
  column: string;
  ranged: boolean;
  bars: { label: string; first?: string; last?: string; tick?: string }[];
  about: string;
  picked: number[];
  peak: number;
}

export interface Board {
  sampled: boolean;
  facets: Facet[];
}

export interface Tally {
  counts: { size: number; lo: number; hi: number; text: string }[];
  peak: number;
  top: string;
  blur: number;
  precision: string;
  promise: string;
  aside?: string;
  done: boolean;
  sql: string;
}

export interface FacetEvent {
  index: number;
  facet?: Facet;
  tally?: Tally;
  error?: Fault;
}
