// One call through the meter: admitted, limited, sent on with the real key, and counted however it ends.

import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import type { Dispatcher } from "undici";
import { codeOf, fail, messageOf } from "../../base/error.js";
import type { JsonObject } from "../../base/json/json.js";
import { dig } from "../../base/json/lookup.js";
import { Verbatim } from "../../base/json/verbatim.js";
import { outboundAgent, outboundFetch, type Progress, watching } from "../../base/net/outbound.js";
import { countAt, countsOf, estimateTokens, totalOf } from "../tokens.js";
import { type Api, type Upstream, upstreamTarget } from "./apis.js";
import { type Observed, relay } from "./relay.js";
import { estimateInput, storedDataIn } from "./sizes.js";
import type { Cost, Tally } from "./tally.js";

/** For a call that names no limit. Servers refuse one above their model's own, and then get the smaller. */
const OPEN_LIMITS = { first: 32_768, safe: 4096 };
const PASSED_HEADERS = /^(accept|user-agent|anthropic-(version|beta)|openai-beta)$/;

export const MAX_REQUEST_BYTES = 64_000_000;

/** A request is parsed so that its limit can be lowered, and must still reach the model with every digit. */
export const requestJson = new Verbatim(MAX_REQUEST_BYTES);

export interface Incoming {
  /** After `/v1`, with any query. */
  path: string;
  headers: IncomingHttpHeaders;
  body: JsonObject | null;
}

/** What a provider has turned out not to take, of the things that the meter adds to a call. */
interface Quirks {
  openLimit: number;
  limitName: string | null;
  takesStreamOptions: boolean;
}

function withLimit(api: Api, body: JsonObject, limit: number, quirks: Quirks): JsonObject {
  const given = api.limits.filter((name) => body[name] != null);
  const names = given.length > 0 ? given : [quirks.limitName ?? api.limits[0]];
  const capped = { ...body, ...Object.fromEntries(names.map((name) => [name, limit])) };
  return quirks.takesStreamOptions ? api.fit(capped, limit) : capped;
}

/** Null unless the provider has refused something that the meter added, and that can be put another way. */
function adapted(api: Api, body: JsonObject, errorText: string, quirks: Quirks): Quirks | null {
  if (api.name === "chat" && quirks.takesStreamOptions && !body.stream_options && /stream_options/.test(errorText))
    return { ...quirks, takesStreamOptions: false };
  if (api.limits.some((name) => body[name] != null)) return null;
  if (api.name === "chat" && !quirks.limitName && /max_tokens.*max_completion_tokens/s.test(errorText))
    return { ...quirks, limitName: "max_completion_tokens" };
  const isTooLarge = quirks.openLimit > OPEN_LIMITS.safe && /max\w*.tokens|context/i.test(errorText);
  return isTooLarge ? { ...quirks, openLimit: OPEN_LIMITS.safe } : null;
}

/** Unknown is never zero, so what the provider has not reported is estimated. */
async function costOf(api: Api, observed: Observed, input: number): Promise<Cost> {
  const reported = api.counts(observed.usage);
  // Like a call that is refused by its status, one that is given up before any output costs only what it reports.
  if (observed.hasFailed && observed.written === "" && observed.itemIds.length === 0)
    return { counts: reported, isReported: true };
  const total = countAt(observed.usage, "total_tokens");
  if (observed.isWhole && total > 0 && reported?.inputTokens === 0)
    return { counts: countsOf(Math.min(input, total), 0, 0, total), isReported: true };
  const isComplete = reported && reported.inputTokens > 0 && (reported.outputTokens > 0 || observed.written === "");
  if (isComplete && observed.isWhole) return { counts: reported, isReported: true };
  const output = Math.max(reported?.outputTokens ?? 0, await estimateTokens(observed.written));
  const counts = countsOf(reported?.inputTokens || input, reported?.cachedTokens ?? 0, output);
  return { counts, isReported: false, isBroken: !observed.hasEnded };
}

export class Calls {
  readonly #upstream: Upstream;
  readonly #tally: Tally;
  readonly #signal: AbortSignal;
  /** A model may think for longer than the default five minutes. The run's own limit ends a call. */
  readonly #dispatcher = outboundAgent();
  /** The tokens of each response, which a later call may name as its context. */
  readonly #contexts = new Map<string, number>();
  readonly #itemIds = new Set<string>();
  #quirks: Quirks = { openLimit: OPEN_LIMITS.first, limitName: null, takesStreamOptions: true };

  constructor(upstream: Upstream, tally: Tally, signal: AbortSignal) {
    this.#upstream = upstream;
    this.#tally = tally;
    this.#signal = signal;
  }

  /** For a route that costs no tokens. */
  async free(call: Incoming, to: ServerResponse): Promise<void> {
    await this.#relay(await this.#send(call).catch((error) => this.#unreachable(error)), to, null, false);
  }

  async metered(api: Api, call: Incoming & { body: JsonObject }, to: ServerResponse): Promise<void> {
    const { body } = call;
    const earlier = body.previous_response_id;
    // Any other response is the owner's own conversation.
    const knownInput = earlier == null ? 0 : this.#contexts.get(String(earlier));
    if (knownInput === undefined) fail("meter_field_refused", { field: "previous_response_id" });
    const field = api.unmeterable.find((name) => body[name]) ?? storedDataIn(body, this.#itemIds);
    if (field !== undefined) fail("meter_field_refused", { field });
    const size = await estimateInput(body);
    const input = size.inputEstimate + knownInput;
    const given = api.limits.map((name) => countAt(body, name)).filter(Boolean);
    const wanted = given.length > 0 ? Math.min(...given) : this.#quirks.openLimit;
    const answers = Math.max(Math.ceil(Number(body.n)) || 1, 1);
    const reservation = (await this.#tally.admit({ ...size, knownInput, wanted, answers })) ?? fail("meter_refused");
    let cost: Cost = { counts: null, isReported: true };
    try {
      // It may have given up while it waited for its turn.
      if (to.destroyed || this.#signal.aborted) return;
      const progress = { hasLeft: false };
      const response = await this.#ask(api, call, reservation.limit, progress).catch((error: Error) => {
        if (progress.hasLeft) cost = { counts: countsOf(input, 0, 0), isReported: false, isBroken: true };
        return this.#unreachable(error);
      });
      const observed = await this.#relay(response, to, api, !dig(body, "stream_options", "include_usage"));
      if (response.ok || api.counts(observed.usage)) cost = await costOf(api, observed, input);
      if (observed.responseId && cost.counts) this.#contexts.set(observed.responseId, totalOf(cost.counts));
      for (const id of observed.itemIds) this.#itemIds.add(id);
    } finally {
      reservation.settle(cost);
    }
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  async #ask(api: Api, call: Incoming & { body: JsonObject }, most: number, progress: Progress): Promise<Response> {
    const { body } = call;
    const quirks = this.#quirks;
    const limit = api.limits.some((name) => body[name] != null) ? most : Math.min(most, quirks.openLimit);
    const dispatcher = watching(progress, this.#dispatcher);
    const response = await this.#send({ ...call, body: withLimit(api, body, limit, quirks) }, dispatcher);
    if (response.status !== 400 && response.status !== 422) return response;
    const other = adapted(api, body, await response.clone().text(), quirks);
    if (!other) return response;
    await response.body?.cancel();
    this.#quirks = other;
    progress.hasLeft = false;
    return this.#ask(api, call, most, progress);
  }

  #send({ path, headers, body }: Incoming, dispatcher: Dispatcher = this.#dispatcher): Promise<Response> {
    const isAnthropic = path.startsWith("/messages") || "anthropic-version" in headers;
    const { url, auth } = upstreamTarget(this.#upstream, path, isAnthropic);
    const kept = Object.entries(headers).filter(([name]) => PASSED_HEADERS.test(name));
    return outboundFetch(url, {
      method: body ? "POST" : "GET",
      headers: {
        ...Object.fromEntries(kept.map(([name, value]) => [name, String(value)])),
        ...(body && { "content-type": "application/json" }),
        ...auth,
      },
      body: body && requestJson.write(body),
      signal: this.#signal,
      dispatcher,
    });
  }

  #relay(from: Response, to: ServerResponse, api: Api | null, hidesUsage: boolean): Promise<Observed> {
    const { key } = this.#upstream;
    return relay(from, to, { api, hidesUsage, secrets: key ? [key] : [] });
  }

  #unreachable(error: Error): never {
    // A proxy's failure is known by its code alone, since a runner may pass these words on to the requester.
    return fail("meter_unreachable", { detail: codeOf(error.cause) || messageOf(error) });
  }
}
