// The admin API's responses.

import type { Download } from "../../api/operation.js";
import { NodeError, type ProblemCode, problem, problemOf } from "../../base/error.js";
import { writeJson } from "../../base/json/json.js";
import { explainTo, problemFor, type Reader } from "../../view/reader.js";

/** Nothing that is answered here is a page, whatever a peer has put into it. */
export const API_HEADERS = {
  "Cache-Control": "no-store",
  "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox allow-downloads",
  "X-Content-Type-Options": "nosniff",
  "Cross-Origin-Resource-Policy": "same-origin",
};

/** Any other refusal is 422. */
const STATUSES: Record<number, ProblemCode[]> = {
  400: [
    "json_malformed",
    "json_duplicate_key",
    "json_too_deep",
    "json_unsafe_number",
    "not_utf8",
    "cursor_invalid",
    "request_field_unknown",
  ],
  401: ["token_refused"],
  403: [
    "token_read_only",
    "token_out_of_scope",
    "host_refused",
    "origin_refused",
    "passphrase_needed",
    "passphrase_wrong",
    "machine_proof_needed",
  ],
  404: [
    ...([
      "route_unknown",
      "task_unknown",
      "task_file_unknown",
      "run_unknown",
      "approval_unknown",
      "message_unknown",
      "peer_unknown",
    ] as const),
    ...(["customer_unknown", "collection_unknown", "token_unknown", "template_unknown", "planner_unknown"] as const),
    ...(["runner_unknown", "invoice_unknown", "capability_not_offered"] as const),
    ...(["schedule_unknown", "webhook_unknown", "webhook_delivery_unknown"] as const),
    ...(["bot_unknown", "chat_user_unknown"] as const),
  ],
  408: ["body_too_slow"],
  409: ["request_under_way", "request_in_doubt", "id_reused", "schedule_exists"],
  413: ["too_large", "data_too_large", "json_too_many_values"],
  429: ["rate_limited"],
  503: ["internal", "store_failed", "node_moved", "master_key_missing", "master_key_short", "master_key_wrong"],
};

export function answerJson(text: string, status: number = 200, headers: Record<string, string> = {}): Response {
  return new Response(text, { status, headers: { ...API_HEADERS, "Content-Type": "application/json", ...headers } });
}

export function answerFailure(error: unknown, reader: Reader): Response {
  const why = problemFor(reader, problemOf(error));
  const [listed = 422] = Object.entries(STATUSES).find(([, codes]) => codes.includes(why.code)) ?? [];
  const status = why.advice?.code === "request_shape" ? 400 : Number(listed);
  // A failure of ours may name this machine's paths.
  if (status === 503) process.emitWarning(new NodeError(why));
  return answerJson(writeJson({ error: explainTo(reader, status === 503 ? problem("admin_failed") : why) }), status, {
    ...(status === 429 && { "Retry-After": String(why.blanks.seconds) }),
    ...(status === 401 && { "WWW-Authenticate": "Bearer" }),
  });
}

function streamOf(pieces: AsyncIterable<string>): ReadableStream<Uint8Array> {
  const iterator = pieces[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await iterator.next();
      if (done) controller.close();
      else controller.enqueue(Buffer.from(value));
    },
  });
}

export function answerDownload({ name, type, content }: Download): Response {
  // RFC 8187 leaves fewer characters bare than a URL does.
  const encoded = encodeURIComponent(name.toWellFormed()).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return new Response(typeof content === "string" || content instanceof Uint8Array ? content : streamOf(content), {
    headers: {
      ...API_HEADERS,
      "Content-Type": type.startsWith("text/") ? `${type}; charset=utf-8` : type,
      "Content-Disposition": `attachment; filename*=UTF-8''${encoded}`,
    },
  });
}
