// Lists, a page at a time. A cursor names a place, so rows that are added meanwhile neither repeat nor hide any.

import { fail } from "../base/error.js";

export interface Paged {
  limit: number;
  cursor?: string;
}

export class Page<Item> {
  constructor(
    readonly items: Item[],
    readonly next: string | null,
  ) {}
}

const cursorOf = (place: string | number): string => Buffer.from(`@${place}`).toString("base64url");

function placeOf(cursor: string): string {
  const place = Buffer.from(cursor, "base64url").toString().slice(1);
  return cursorOf(place) === cursor ? place : fail("cursor_invalid");
}

/** For a table, newest first. `read` gives the rows below a `seq`. */
export async function pageOf<Row, Item>(
  options: Paged,
  read: (limit: number, before: number | undefined) => Promise<Row[]>,
  seqOf: (row: Row) => number | Promise<number>,
  view: (row: Row) => Item | Promise<Item>,
): Promise<Page<Item>> {
  const { limit } = options;
  const before = options.cursor === undefined ? undefined : placeOf(options.cursor);
  if (before !== undefined && !/^\d{1,15}$/.test(before)) fail("cursor_invalid");
  const rows = await read(limit + 1, before === undefined ? undefined : Number(before));
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return new Page(await Promise.all(rows.slice(0, limit).map(view)), last ? cursorOf(await seqOf(last)) : null);
}

/** For a list that is short enough to be read whole. It is ordered by its keys. */
export function sliceOf<Item>(all: Item[], options: Paged, keyOf: (item: Item) => string): Page<Item> {
  const [limit, after] = [options.limit, options.cursor === undefined ? null : placeOf(options.cursor)];
  const rest = all
    .filter((item) => after === null || keyOf(item) > after)
    .sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  const last = rest.length > limit ? rest[limit - 1] : undefined;
  return new Page(rest.slice(0, limit), last ? cursorOf(keyOf(last)) : null);
}
