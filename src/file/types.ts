import type { Problem } from "../base/error.js";

/** What a task's record says of a file. The bytes are stored apart, under the hash. */
export interface FileInfo {
  /** Safe as one segment of a path, and unlike the other names in its list. */
  name: string;
  sizeBytes: number;
  sha256: string;
}

/** A file as someone hands it over. Its name may be anything. */
export interface GivenFile {
  name: string;
  bytes: Uint8Array;
}

/** Files' bytes, by their hashes. */
export type Blobs = ReadonlyMap<string, Uint8Array>;

export interface FileText {
  name: string;
  /** Null if no text could be had from it. */
  text: string | null;
}

/** The parser's memory, for each thing that it does. A workbook takes some 50 bytes for each byte of its XML. */
export const MAX_PARSER_BYTES = { pdf: 1e9, docx: 1e9, xlsx: 2e9, sheet: 2e9 };
export type ParserMode = keyof typeof MAX_PARSER_BYTES;

/** Of the XML in all its sheets. It is about 800,000 cells. */
export const MAX_WORKBOOK_BYTES = 30_000_000;

/** A row of a sheet that is not empty, up to its last value. */
export interface SheetRow {
  line: number;
  cells: string[];
  /** Why one of its cells has no value that can be relied on. */
  fault?: Problem;
}

/** The first line that the parser writes of a sheet. Its rows follow, one on each line. */
export type SheetHead = { name: string; others: string[]; width: number } | { problem: Problem };
