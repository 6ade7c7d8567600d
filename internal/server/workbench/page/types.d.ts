// What the server sends. view.go, run.go and catalog.go have the twins of these types.

export interface Cell {
  text: string;
  margin?: string;
  truth?: string;
  error?: string;
  null?: boolean;
}

export interface Column {
  name: string;
  type: string;
  numeric: boolean;
  estimated: boolean;
}

export interface Prediction {
  error: string;
  sample: string;
  rows: string;
  time: string;
  share: number;
}

export interface View {
  state: "reading" | "estimated" | "exact" | "stopped" | "short";
  columns: Column[];
  rows: { cells: Cell[]; settled?: boolean }[];
  count: string;
  time: string;
  read?: string;
  shareRead: number;
  sample?: string;
  settling?: string;
  guarantee?: string;
  notes: { text: string; warning: boolean }[];
  verdict?: string;
  outside: boolean;
  plan?: string[];
  profile?: Prediction[];
}

export interface Fault {
  code: string;
  message: string;
  line?: number;
  column?: number;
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
}

export interface Completions {
  word: string;
  choices?: { text: string; about: string }[];
}
