// The admin API: who is calling, whether they may, and their call.

import { type Context, Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { z } from "zod";
import type { Node } from "../../api/node.js";
import type { AdminCaller, Admission, Token } from "../../api/remote/admission.js";
import type { ConfigView } from "../../api/setup/config.js";
import { viewToken } from "../../api/setup/tokens.js";
import { letOthersIn } from "../../base/async.js";
import { fail } from "../../base/error.js";
import { isObject, writeJson } from "../../base/json.js";
import { sha256 } from "../../base/text.js";
import { callerAddress, proxiesOf } from "../../channel/http/caller-address.js";
import type { Reader } from "../../view/reader.js";
import { session } from "../../view/shapes.js";
import { type Env, readBody } from "../body.js";
import { whileOpen } from "../connection.js";
import { API_HEADERS, answerDownload, answerFailure, answerJson } from "./answer.js";
import { checkHost, checkSameOrigin } from "./guard.js";
import { bodyOf, checked, langOfRequest, passphraseOf, queryOf } from "./input.js";
import { openApiOf } from "./openapi.js";
import { ADMIN, type Described, Download, described, type Input, type Route } from "./route.js";
import { nodeRoutes } from "./routes/node.js";
import { peerRoutes } from "./routes/peers.js";
import { recordRoutes } from "./routes/records.js";
import { taskRoutes } from "./routes/tasks.js";
import { workflowRoutes } from "./routes/workflows.js";

const ROUTES = [...taskRoutes, ...workflowRoutes, ...peerRoutes, ...recordRoutes, ...nodeRoutes];
const ANYONE = { forCustomers: true, onlyReads: true, gives: session };
const SHOW_SESSION = described("GET /session", {
  ...ANYONE,
  id: "showSession",
  summary: "The token that this call was made with.",
});
const SIGN_IN = described("POST /session", {
  ...ANYONE,
  id: "signIn",
  summary: "Exchange a bearer token, or a link's, for a browser's session. Its `secret` is sent as a bearer token.",
  gives: session.extend({ secret: z.string() }),
});
const SIGN_OUT = described("DELETE /session", { ...ANYONE, id: "signOut", summary: "End a browser's session." });
const EVENTS = described("GET /events", {
  id: "followEvents",
  summary:
    "Server-sent events. The data of each `message` is #/components/schemas/Event, and `changed` follows any change. It resumes after Last-Event-ID.",

  query: { after: z.coerce.number().int().min(0).optional().describe("A Last-Event-ID header takes its place.") },
  gives: null,
  downloads: ["text/event-stream"],
  forCustomers: true,
});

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

class AdminApi {
  readonly #node: Node;
  readonly #admission: Admission<Node>;
  readonly #closing: AbortSignal;
  /** Whom a failure is told to, once the token is known. */
  readonly #readers = new WeakMap<Request, Reader>();

  constructor(node: Node, admission: Admission<Node>, closing: AbortSignal) {
    this.#node = node;
    this.#admission = admission;
    this.#closing = closing;
  }

  app(): Hono<Env> {
    const app = new Hono<Env>();
    const served: Described[] = [];
    const on = (route: Described, answer: (call: Call, admitted: Admitted) => Promise<Response> | Response): void => {
      served.push(route);
      app.on(route.method, ADMIN + route.path.replace(/\{(\w+)\}/g, ":$1"), async (call) =>
        answer(call, await this.#admit(call, route)),
      );
    };
    for (const route of ROUTES) on(route, (call, admitted) => this.#perform(call, route, admitted));
    on(EVENTS, (call, admitted) => this.#stream(call, admitted));
    on(SHOW_SESSION, (_call, { caller, settings }) => answerSession(caller.token, settings));
    on(SIGN_IN, async (_call, { secret: given, caller, settings }) => {
      const { token, secret } = await this.#admission.signIn(given, caller.ipAddress);
      return answerSession(token, settings, secret);
    });
    on(SIGN_OUT, async (_call, { caller, settings }) => {
      if (caller.token.kind === "session") await this.#admission.nodeFor(caller).tokens.revoke(caller.token.id);
      return answerSession(caller.token, settings);
    });
    const document = JSON.stringify(openApiOf(served));
    app.get("/openapi.json", () => answerJson(document));
    app.all("*", () => fail("route_unknown"));
    return app.onError((error, { req: { raw } }) => answerFailure(error, this.#readers.get(raw) ?? langOfRequest(raw)));
  }

  async #admit(call: Call, route: Described): Promise<Admitted> {
    const { raw } = call.req;
    const settings = await this.#node.config.all();
    checkHost(call.req.header("host") ?? "", settings);
    const authorization = call.req.header("authorization") ?? "";
    const secret = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
    // The console asks this before anyone has signed in, which is no attempt to get in.
    if (secret === undefined && route === SHOW_SESSION) fail("token_refused");
    const ipAddress = addressOf(call, settings);
    const token = await this.#admission.admit(ADMIN + route.path, secret, route === SIGN_IN, ipAddress);
    this.#readers.set(raw, { lang: langOfRequest(raw), customerId: token.customerId });
    checkSameOrigin(raw, settings);
    if (token.customerId !== null && !route.forCustomers) fail("token_out_of_scope");
    if (token.readOnly && route.method !== "GET" && !route.onlyReads) fail("token_read_only");
    const { lang: _lang, ...query } = checked(route.query, queryOf(raw));
    if (typeof query.cursor === "string") query.cursor = this.#admission.openCursor(token, query.cursor);
    const caller = { token, ipAddress, lang: langOfRequest(raw), passphrase: passphraseOf(raw) };
    return { secret: secret ?? "", settings, query, caller };
  }

  async #perform(call: Call, route: Route, { settings, query, caller }: Admitted): Promise<Response> {
    const bytes =
      route.method === "GET"
        ? new Uint8Array()
        : await readBody(call.env.incoming, settings[route.file ?? "maxMessageBytes"]);
    const body = route.file ? null : await bodyOf(route.body ?? z.strictObject({}), bytes, settings);
    const input: Input = {
      params: call.req.param(),
      query,
      body,
      bytes,
      signal: whileOpen(call.env.outgoing, this.#closing),
    };
    const key = route.method === "GET" ? undefined : call.req.header("idempotency-key");
    if (key === "") fail("value_missing", { name: "Idempotency-Key" });
    if (key === undefined) {
      const answer = await route.handle(this.#admission.nodeFor(caller), input);
      // The token may have been revoked during a wait.
      if ("timeout" in query) await this.#admit(call, route);
      if ("cursor" in route.query.shape && isObject(answer) && typeof answer.next === "string")
        answer.next = this.#admission.sealCursor(caller.token, answer.next);
      // A large answer takes about as long to write as it took to make.
      await letOthersIn();
      return answer instanceof Download ? answerDownload(answer) : answerJson(writeJson(answer), route.status);
    }
    const request = JSON.stringify([route.id, input.params, query, sha256(bytes), caller.passphrase]);
    const isRepeatable = route.isRepeatable ?? false;
    const { text, isRepeat } = await this.#admission.once(caller, { key, request, isRepeatable }, async (node) =>
      writeJson(await route.handle(node, input)),
    );
    return answerJson(text, route.status, isRepeat ? { "Idempotent-Replayed": "true" } : {});
  }

  #stream(call: Call, { secret, query }: Admitted): Response {
    const last = call.req.header("last-event-id");
    const after = last && /^\d{1,16}$/.test(last) ? Number(last) : (query.after as number | undefined);
    const [lang, signal] = [langOfRequest(call.req.raw), whileOpen(call.env.outgoing, this.#closing)];
    // The last one stops nginx holding events back.
    for (const [name, value] of Object.entries({ ...API_HEADERS, "X-Accel-Buffering": "no" })) call.header(name, value);
    const response = streamSSE(call, (stream) =>
      this.#admission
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
}

/** `closing` ends its streams and its waits. */
export async function adminApi(node: Node, closing: AbortSignal): Promise<Hono<Env>> {
  return new AdminApi(node, await node.admission(), closing).app();
}
