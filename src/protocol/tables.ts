import type { NodeTarget } from "./kernel.ts";

/** The part of the kernel's contract that reads a table, a grid or a list of cards as rows. */

export interface Column {
  /** The same for the same column in every batch and on every page. */
  key: string;
  /** Empty if the page gives it none. */
  name: string;
}

/** Each row has a text for each column. */
export interface RowBatch {
  columns: Column[];
  rows: string[][];
}

export interface RowsRequest {
  /** The table or list, or something in or around it. Without one, the largest in the page is read. */
  target?: NodeTarget | undefined;
  /** How many rows to skip. */
  from: number;
  maxChars: number;
}

export interface RowsResult extends RowBatch {
  /** Where to go on, if `maxChars` ran out. */
  next?: number | undefined;
  /** How many rows the page has drawn. */
  drawn: number;
  /** The list draws only the rows in sight. */
  virtualized: boolean;
}

/** The rows that an export has not had yet. */
export interface ExportStep extends RowBatch {
  /** False where the rows are known to follow the last ones: they are numbered, or go on from a batch that was cut. */
  mayBeNewlyLoaded: boolean;
  /** There are no more rows in the page, and nowhere further to scroll. */
  atEnd: boolean;
  /** The page shows that it is loading. */
  busy: boolean;
  /** How many rows the list says that it has, in its markup. */
  statedTotal: number | undefined;
  /** What has happened to the list that may have lost or doubled a row. */
  problem?: "shifted" | "gap" | undefined;
}

/** Where a list is in its page, so that it can be found on the next one. */
export interface ListPlace {
  kind: string;
  /** Which it is among the elements of that kind. */
  position: number;
}

/** What lies around the list that an export is reading. */
export interface ListSurroundings {
  /** The whole numbers in the text outside the rows, among which there may be a total. */
  numbers: number[];
  /** There seems to be a control that leads to more rows. */
  hasPager: boolean;
  /** The list was chosen as the largest in the page, and no longer is. */
  isOutgrown: boolean;
}

/** The control that turns the page, described so that it can be found on the next one. */
export interface PagerControl {
  ref: number;
  role: string;
  name: string;
  /** Which it is among those of the same role and name. */
  position: number;
  text: string;
  disabled: boolean;
  /** The number of the open page, as marked beside the control, or else 1. */
  pageNumber: number;
}

export interface TablesApi {
  rows(request: RowsRequest): RowsResult;
  /** Finds the list, by a target or as it was found on an earlier page, and goes to its first row. */
  beginExport(request: { list: NodeTarget | ListPlace | undefined; interventions: number }): Promise<ListPlace>;
  /** Gives the next rows, scrolling if need be. */
  exportStep(request: { interventions: number }): Promise<ExportStep>;
  /** Whether the rows are still those that the export has read, have more after them, or have been replaced. */
  exportProgress(): "same" | "grown" | "replaced";
  listSurroundings(): ListSurroundings;
  /** What the document's scripts have asked for, the latest first. */
  requestedAddresses(): string[];
  /** Asks for an address again. Gives the text of its page or the values of its JSON, or null. */
  textAt(request: { url: string; timeoutMs: number }): Promise<string | null>;
  /** Null if there is no such control. */
  findPager(sought: NodeTarget | PagerControl): PagerControl | null;
}
