// The admin API: who is calling, whether they may, and their call.

import { type Context, Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { whole } from "../../api/fields.js";
import type { Node } from "../../api/node.js";
import { authorize, Download, type Operation, perform, type Shapes } from "../../api/operation.js";
import { OPERATIONS } from "../../api/operations.js";
import { Page, sliceOf } from "../../api/paging.js";
import { type AdminCaller, Admission, type Token } from "../../api/remote/admission.js";
import type { ConfigView } from "../../api/setup/config.js";
import { viewToken } from "../../api/setup/tokens.js";
import { lazy, letOthersIn } from "../../base/async.js";
import { fail } from "../../base/error.js";
import { writeJson } from "../../base/json/json.js";
import { sha256 } from "../../base/text.js";
import { callerAddress, proxiesOf } from "../../channel/http/caller-address.js";
import type { Context as NodeContext } from "../../runtime/context.js";
import type { Reader } from "../../view/reader.js";
import { type Env, type OpenAnswers, readBody } from "../request.js";
import { API_HEADERS, answerDownload, answerFailure, answerJson } from "./answer.js";
import { bodyOf, checked, checkHost, checkSameOrigin, langOfRequest, passphraseOf, queryOf } from "./input.js";
import { ADMIN, operationRoutes, type Route, routeOf } from "./routes.js";

const ANYONE = {
  forCustomers: true,
  forVendors: true,
  effect: "reads",
  output: (shapes: Shapes) => shapes.session,
} as const;
const SHOW_SESSION = routeOf(ANYONE, {
  route: "GET /session",
  id: "showSession",
  summary: "The token that this call was made with.",
});
const SIGN_IN = routeOf(
  { ...ANYONE, output: ({ newSession }) => newSession },
  {
    route: "POST /session",
    id: "signIn",
    summary: "Exchange a bearer token, or a link's, for a browser's session. Its `secret` is sent as a bearer token.",
  },
);
const SIGN_OUT = routeOf(ANYONE, { route: "DELETE /session", id: "signOut", summary: "End a browser's session." });
const after = whole(0, Number.MAX_SAFE_INTEGER).optional().describe("A Last-Event-ID header takes its place.");
const EVENTS = routeOf(
  { forCustomers: true, forVendors: true, effect: "reads", input: { after } },
  {
    route: "GET /events",
    id: "followEvents",
    summary:
      "Server-sent events. The data of each `message` is #/components/schemas/Event, and `changed` follows any change. It resumes after Last-Event-ID.",
    downloads: ["text/event-stream"],
  },
);

type Call = Context<Env>;

interface Admitted {
  secret: string;
  settings: ConfigView;
  query: Record<string, unknown>;
  caller: AdminCaller;
}

function addressOf({ env, req }: Call, settings: ConfigView): string | null {
  const forwardedFor = req.header("x-forwarded-for") ?? "";
  return callerAddress(env.incoming.socket.remoteAddress ?? null, forwardedFor, proxiesOf(settings));
}

function answerSession(token: Token, { name }: ConfigView, secret?: string): Response {
  return answerJson(JSON.stringify({ node: name, token: viewToken(token), secret }));
}

async function answerOf(context: NodeContext, operation: Operation, input: Record<string, unknown>): Promise<unknown> {
  const { pagedBy, answer } = operation.http ?? {};
  if (!pagedBy) {
    const result = await perform(context, operation, input);
    return answer ? answer(result, input, context) : result;
  }
  const { limit, cursor, ...filter } = input as { limit: number; cursor?: string };
  const all = await perform(context, operation, { ...filter, ...("limit" in operation.input && { limit: 1e9 }) });
  return sliceOf(all as never[], { limit, cursor }, pagedBy);
}

/** `open` ends its streams and its waits. */
export function adminApi(node: Node, open: OpenAnswers): Hono<Env> {
  const admission = new Admission(node.context);
  /** Whom a failure is told to, once the token is known. */
  const readers = new WeakMap<Request, Reader>();

  async function admit(call: Call, route: Route): Promise<Admitted> {
    const { raw } = call.req;
    const settings = await node.config.all();
    checkHost(call.req.header("host") ?? "", settings);
    const authorization = call.req.header("authorization") ?? "";
    const secret = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
    // The console asks this before anyone has signed in, which is no attempt to get in.
    if (secret === undefined && route === SHOW_SESSION) fail("token_refused");
    const ipAddress = addressOf(call, settings);
    const also = route === SIGN_IN ? "link" : route.forVendors === "invited" ? "invite" : null;
    const token = await admission.admit(ADMIN + route.path, secret, also ? [also] : [], ipAddress);
    readers.set(raw, { lang: langOfRequest(raw), customerId: token.customerId });
    checkSameOrigin(raw, settings);
    authorize(route, token);
    const { lang: _lang, ...query } = checked(route.inQuery, queryOf(raw));
    if (typeof query.cursor === "string") query.cursor = admission.openCursor(token, query.cursor);
    const caller = { token, ipAddress, lang: langOfRequest(raw), passphrase: passphraseOf(raw) };
    return { secret: secret ?? "", settings, query, caller };
  }

  async function answerCall(
    call: Call,
    route: Route,
    operation: Operation,
    { settings, query, caller }: Admitted,
  ): Promise<Response> {
    const [field, limit = "maxMessageBytes"] = route.upload ?? [];
    const bytes = route.method === "GET" ? new Uint8Array() : await readBody(call.env.incoming, settings[limit]);
    const body = field ? { [field]: bytes } : await bodyOf(route.inBody, bytes, settings);
    const params = call.req.param();
    const signal = "signal" in operation.input ? open.signal(call.env.outgoing) : undefined;
    const input = { ...body, ...query, ...params, signal };
    const key = route.method === "GET" ? undefined : call.req.header("idempotency-key");
    if (key === "") fail("value_missing", { name: "Idempotency-Key" });
    if (key === undefined) {
      const answer = await answerOf(admission.contextFor(caller), operation, input);
      // The token may have been revoked during a wait.
      if ("timeout" in query) await admit(call, route);
      const sealed =
        answer instanceof Page && answer.next
          ? new Page(answer.items, admission.sealCursor(caller.token, answer.next))
          : answer;
      // A large answer takes about as long to write as it took to make.
      await letOthersIn();
      return answer instanceof Download ? answerDownload(answer) : answerJson(writeJson(sealed), route.status);
    }
    const request = JSON.stringify([route.id, params, query, sha256(bytes), caller.passphrase]);
    const isRepeatable = route.effect !== "writes";
    const { text, isRepeat } = await admission.once(caller, { key, request, isRepeatable }, async (context) =>
      writeJson(await answerOf(context, operation, input)),
    );
    return answerJson(text, route.status, isRepeat ? { "Idempotent-Replayed": "true" } : {});
  }

  function answerEvents(call: Call, { secret, query }: Admitted): Response {
    const last = call.req.header("last-event-id");
    const after = last && /^\d{1,16}$/.test(last) ? Number(last) : (query.after as number | undefined);
    const [lang, signal] = [langOfRequest(call.req.raw), open.signal(call.env.outgoing)];
    // The last one stops nginx holding events back.
    for (const [name, value] of Object.entries({ ...API_HEADERS, "X-Accel-Buffering": "no" })) call.header(name, value);
    const response = streamSSE(call, (stream) =>
      admission
        .watch(
          secret,
          lang,
          after,
          async ({ events, seq, hasChanged }) => {
            for (const event of events) await stream.writeSSE({ id: String(event.seq), data: writeJson(event) });
            await stream.writeSSE({ event: hasChanged ? "changed" : "alive", id: String(seq), data: "{}" });
          },
          signal,
        )
        // The reader comes back, and is then told what is wrong.
        .catch(() => {}),
    );
    // Or the connection would linger after the stream, and hold up a server that is closing.
    response.headers.set("Connection", "close");
    return response;
  }

  const app = new Hono<Env>();
  const served: Route[] = [];
  const on = (route: Route, answer: (call: Call, admitted: Admitted) => Promise<Response> | Response): void => {
    served.push(route);
    app.on(route.method, ADMIN + route.path.replace(/\{(\w+)\}/g, ":$1"), async (call) =>
      answer(call, await admit(call, route)),
    );
  };
  for (const [route, operation] of operationRoutes())
    on(route, (call, admitted) => answerCall(call, route, operation, admitted));
  on(EVENTS, answerEvents);
  on(SHOW_SESSION, (_call, { caller, settings }) => answerSession(caller.token, settings));
  on(SIGN_IN, async (_call, { secret: given, caller, settings }) => {
    const { token, secret } = await admission.signIn(given, caller.ipAddress);
    return answerSession(token, settings, secret);
  });
  on(SIGN_OUT, async (_call, { caller, settings }) => {
    // A session may end itself, whatever else it may do.
    const context = { ...admission.contextFor(caller), customerId: null, token: undefined };
    if (caller.token.kind === "session") await perform(context, OPERATIONS["tokens.revoke"], { id: caller.token.id });
    return answerSession(caller.token, settings);
  });
  const document = lazy(async () => JSON.stringify((await import("./openapi.js")).openApiOf(served)));
  app.get("/openapi.json", async () => answerJson(await document()));
  app.all("*", () => fail("route_unknown"));
  return app.onError((error, { req: { raw } }) => answerFailure(error, readers.get(raw) ?? langOfRequest(raw)));
}
