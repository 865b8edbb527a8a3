// A2A's two bindings. Each reads one request as a JSON-RPC call, and writes the responses to that in its own form.

import { A2A_CONTENT_TYPE, formatSSEErrorEvent, formatSSEEvent } from "@a2a-js/sdk";
import { fail, type Problem, problem, problemOf } from "../../../base/error.js";
import {
  isObject,
  type Json,
  type JsonLimits,
  type JsonObject,
  parseJson,
  tryParseJson,
} from "../../../base/json/json.js";
import { decodeText } from "../../../base/text.js";
import type { Answer, Call } from "../../../runtime/endpoint.js";
import { writeError, writeFault, writeRefusal } from "../codec/errors.js";
import { callOf } from "../codec/rest.js";
import { checkCall, fromMixed, idOf, toMixed } from "../codec/rpc.js";

export interface Binding {
  /** Of each answer that is no stream. */
  headers: Record<string, string>;
  read(body: Uint8Array, limits: JsonLimits): { call: JsonObject; version: string };
  /** The body, or the event, that carries a JSON-RPC response. */
  writeResponse(response: JsonObject): JsonObject;
  /** For a call that is at fault. */
  writeFault(why: Problem): Pick<Answer, "status" | "body">;
  /** For one that HTTP refuses. */
  writeRefusal(status: number, why: Problem): JsonObject;
  /** The last event of a stream that cannot go on. */
  writeBreak(): string;
}

export function namedVersion(call: Call): string | undefined {
  return call.header("a2a-version") || call.query("A2A-Version");
}

function documentOf(call: Call, body: Uint8Array, limits: JsonLimits): Json {
  if (!/^application\/([\w.-]+\+)?json\b/i.test(call.header("content-type") ?? "application/json"))
    fail("a2a_not_json");
  return parseJson(decodeText(body), limits);
}

export function jsonRpc(call: Call): Binding {
  let id: Json = null;
  let version: string | undefined;
  let isMixed = false;
  return {
    headers: {},
    read(body, limits) {
      try {
        const document = documentOf(call, body, limits);
        id = idOf(document);
        const named = checkCall(document, namedVersion(call));
        const mixed = named.version === "0.3" && fromMixed(named.call);
        [version, isMixed] = [named.version, Boolean(mixed)];
        return mixed ? { call: mixed, version: "1.0" } : named;
      } catch (error) {
        if (problemOf(error).code === "json_unsafe_number")
          id = idOf(tryParseJson(decodeText(body), { ...limits, isUnused: ([field]) => field !== "id" }) ?? null);
        throw error;
      }
    },
    writeResponse: (response) => (isMixed ? toMixed(response) : response),
    writeFault: (why) => ({ status: 200, body: writeError(200, why, id, version) }),
    writeRefusal: (status, why) => writeError(status, why, null),
    writeBreak: () => formatSSEEvent(writeError(503, problem("unavailable"), id)),
  };
}

/**
 * A2A 1.0.1 gave this binding a media type of its own, and changed two statuses. A2A-Version has no patch number, so
 * that type is the only sign of which text a caller follows.
 */
export function httpJson(verb: string, call: Call): Binding {
  const namesType = ["accept", "content-type"].some((name) =>
    call.header(name)?.toLowerCase().includes(A2A_CONTENT_TYPE),
  );
  const request = { verb, resource: call.param("resource") ?? "", query: call.query, version: namedVersion(call) };
  return {
    headers: namesType ? { "Content-Type": A2A_CONTENT_TYPE } : {},
    read: (body, limits) => checkCall(callOf(request, body.length > 0 ? documentOf(call, body, limits) : {}), "1.0"),
    writeResponse: ({ result }) => (isObject(result) ? result : {}),
    writeFault: (why) => writeFault(why, namesType ? "1.0.1" : "1.0.0"),
    writeRefusal,
    writeBreak: () => formatSSEErrorEvent(writeRefusal(503, problem("unavailable"))),
  };
}
