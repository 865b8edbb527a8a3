// A guest's request for a page of records.

import { wholeNumber } from "../../base/arguments.js";
import { excerpt, fail, NodeError } from "../../base/error.js";
import type { Authenticator } from "../../channel/http/authenticate.js";
import { type Cursor, readData } from "../../engine/customer/customers.js";
import type { Route } from "../../runtime/codec.js";
import type { Context } from "../../runtime/context.js";
import type { Answer, Call } from "../../runtime/endpoint.js";
import { readSettings } from "../../settings/queries.js";
import { collectionPath, DATA_ROUTE, PLATFORM_KEY } from "./codec/names.js";

const ROUTE: Route = { path: DATA_ROUTE, credential: "taskKey", keyHeader: PLATFORM_KEY };
const DEFAULT_PAGE = 100;
const MAX_PAGE = 1000;
/** Longer than any name, so that what is cut matches none. */
const MAX_SEGMENT_LENGTH = 300;

export const DATA_PATHS = [`${DATA_ROUTE}/public/:collection`, `${DATA_ROUTE}/customers/:customer/:collection`];

/** It goes into the audit log. */
function segment(text: string): string {
  return excerpt(text.normalize().replace(/\p{Cc}/gu, " "), MAX_SEGMENT_LENGTH);
}

function readCursor(given: string | undefined): Cursor | null {
  if (!given) return null;
  const [, revision, position] = /^([\w-]{1,64})\.(\d{1,9})$/.exec(given) ?? [];
  return revision ? { revision, position: Number(position) } : fail("cursor_invalid");
}

export async function givePage({ engine, store }: Context, authenticator: Authenticator, call: Call): Promise<Answer> {
  const { taskKey = "", ipAddress } = await authenticator.identify(ROUTE, call);
  const customer = call.param("customer");
  const customerId = customer === undefined ? null : segment(customer);
  const collection = segment(call.param("collection") ?? "");
  const limit = Math.min(wholeNumber("limit", call.query("limit") ?? DEFAULT_PAGE, 1, 1e9), MAX_PAGE);
  const cursor = readCursor(call.query("cursor"));
  const page = await engine.run(readData, { customerId, collection, taskKey, ipAddress, cursor, limit });
  if ("refused" in page) throw new NodeError(page.refused);
  const base = `${(await store.read(readSettings)).url ?? ""}${DATA_ROUTE}/${collectionPath(customerId, collection)}`;
  const next = page.next && `${base}?limit=${limit}&cursor=${page.next.revision}.${page.next.position}`;
  return { status: 200, body: { records: page.records, next }, headers: { "Cache-Control": "no-store" } };
}
