// A guest takes tasks at one route. A host takes their outcomes at another, and gives out pages of records.

import { wholeNumber } from "../../base/arguments.js";
import { excerpt, fail, NodeError } from "../../base/error.js";
import { identify, type Route } from "../../channel/http/authenticate.js";
import { endpoint, messageEndpoint } from "../../channel/http/receive.js";
import { type Cursor, readData } from "../../engine/customer/data.js";
import type { IntakeResult } from "../../message/transport.js";
import type { Context } from "../../runtime/context.js";
import type { Answer, Call, Endpoint } from "../../runtime/endpoint.js";
import { bossagents } from "./codec/index.js";
import {
  AGENT_KEY,
  CALLBACK_MS,
  CALLBACK_ROUTE,
  collectionPath,
  DATA_ROUTE,
  PLATFORM_KEY,
  TASK_ROUTE,
} from "./codec/names.js";
import { writeRefusal } from "./codec/write.js";

const DATA: Route = { path: DATA_ROUTE, credential: "taskKey", keyHeader: PLATFORM_KEY };
const DEFAULT_PAGE = 100;
const MAX_PAGE = 1000;
/** Longer than any name, so that what is cut matches none. */
const MAX_SEGMENT_LENGTH = 300;

const DATA_PATHS = [`${DATA_ROUTE}/public/:collection`, `${DATA_ROUTE}/customers/:customer/:collection`];

/** It goes into the audit log. */
function segment(text: string): string {
  return excerpt(text.normalize().replace(/\p{Cc}/gu, " "), MAX_SEGMENT_LENGTH);
}

function readCursor(given: string | undefined): Cursor | null {
  if (!given) return null;
  const [, revision, position] = /^([\w-]{1,64})\.(\d{1,9})$/.exec(given) ?? [];
  return revision ? { revision, position: Number(position) } : fail("cursor_invalid");
}

async function givePage(context: Context, call: Call): Promise<Answer> {
  const { caller, settings } = await identify(context, DATA, call);
  const { taskKey = "", ipAddress } = caller;
  const customer = call.param("customer");
  const customerId = customer === undefined ? null : segment(customer);
  const collection = segment(call.param("collection") ?? "");
  const limit = Math.min(wholeNumber("limit", call.query("limit") ?? DEFAULT_PAGE, 1, 1e9), MAX_PAGE);
  const cursor = readCursor(call.query("cursor"));
  const page = await context.engine.runConcurrently(readData, {
    customerId,
    collection,
    taskKey,
    ipAddress,
    cursor,
    limit,
  });
  if ("refused" in page) throw new NodeError(page.refused);
  const base = `${settings.url ?? ""}${DATA_ROUTE}/${collectionPath(customerId, collection)}`;
  const next = page.next && `${base}?limit=${limit}&cursor=${page.next.revision}.${page.next.position}`;
  return { status: 200, body: { records: page.records, next }, headers: { "Cache-Control": "no-store" } };
}

function conflictIn({ outcome, taskId, problem }: IntakeResult): Answer | null {
  return outcome === "ignored" && problem ? { status: 409, body: writeRefusal(409, problem, taskId) } : null;
}

export function endpointsOf(context: Context): Endpoint[] {
  return [
    messageEndpoint(context, {
      path: TASK_ROUTE,
      credential: "peerKey",
      keyHeader: AGENT_KEY,
      codec: bossagents,
      acknowledge: (intake) =>
        conflictIn(intake) ?? { status: 202, body: { task_id: intake.taskId, status: "running" } },
      writeRefusal,
    }),
    messageEndpoint(context, {
      path: CALLBACK_ROUTE,
      credential: "taskKey",
      keyHeader: PLATFORM_KEY,
      withinMs: CALLBACK_MS,
      codec: bossagents,
      acknowledge: (intake) => conflictIn(intake) ?? { status: 200, body: { status: "ok" } },
      writeRefusal,
    }),
    ...DATA_PATHS.map((path) => endpoint("GET", path, (call) => givePage(context, call), writeRefusal)),
  ];
}
