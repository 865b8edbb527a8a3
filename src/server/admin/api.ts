// The admin API: who is calling, whether they may, and their call.

import { type Context, Hono } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { streamSSE } from "hono/streaming";
import { z } from "zod";
import { codeOf, fail } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import type { ConfigView } from "../../node/api/config.js";
import { viewToken } from "../../node/api/tokens.js";
import { callerAddress, proxiesOf } from "../../node/http/address.js";
import type { AdminCaller, Admission, Token } from "../../node/http/admission.js";
import type { Node } from "../../node/node.js";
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
import { session } from "./shapes.js";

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
  summary: "Exchange a bearer token for a browser's cookie.",
});
const SIGN_OUT = described("DELETE /session", { ...ANYONE, id: "signOut", summary: "End a browser's session." });
const EVENTS = described("GET /events", {
  id: "followEvents",
  summary:
    "Server-sent events. The data of each `message` is #/components/schemas/Event, and `changed` follows any change. It resumes after Last-Event-ID.",
  ...{
    query: { after: z.coerce.number().int().min(0).optional().describe("A Last-Event-ID header takes its place.") },
    gives: null,
    downloads: ["text/event-stream"],
    forCustomers: true,
  },
});

type Call = Context<Env>;

interface Admitted {
  token: Token;
  secret: string;
  settings: ConfigView;
  query: Record<string, unknown>;
  caller: AdminCaller;
}

function addressOf({ env, req }: Call, settings: ConfigView): string | null {
  const forwardedFor = req.header("x-forwarded-for") ?? "";
  return callerAddress(env.incoming.socket.remoteAddress ?? null, forwardedFor, proxiesOf(settings));
}

class AdminApi {
  readonly #node: Node;
  readonly #admission: Admission<Node>;
  readonly #cookie: string;
  readonly #closing: AbortSignal;

  constructor(node: Node, admission: Admission<Node>, agentId: string, closing: AbortSignal) {
    this.#node = node;
    this.#admission = admission;
    // A browser keeps one cookie of a name for all of a host's ports, and two nodes may share a host.
    this.#cookie = `errandry_${sha256(agentId).slice(0, 8)}`;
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
    on(SHOW_SESSION, (call, { token, settings }) => this.#session(call, token, settings));
    on(SIGN_IN, async (call, { secret, settings }) =>
      this.#session(call, await this.#signIn(call, secret, settings), settings),
    );
    on(SIGN_OUT, async (call, { token, settings, caller }) => {
      if (token.kind === "session") await this.#admission.nodeFor(caller).tokens.revoke(token.id);
      deleteCookie(call, this.#cookie, { path: "/" });
      return this.#session(call, token, settings);
    });
    const document = JSON.stringify(openApiOf(served));
    app.get("/openapi.json", () => answerJson(document));
    app.get("/", (call) => this.#followLink(call));
    app.all("*", () => fail("route_unknown"));
    return app.onError((error, call) => answerFailure(error, langOfRequest(call.req.raw)));
  }

  async #admit(call: Call, route: Described): Promise<Admitted> {
    const { raw } = call.req;
    const settings = await this.#node.config.all();
    checkHost(call.req.header("host") ?? "", settings);
    const authorization = call.req.header("authorization") ?? "";
    const bearer = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
    const secret = bearer ?? getCookie(call, this.#cookie);
    // The console asks this before anyone has signed in, which is no attempt to get in.
    if (secret === undefined && route === SHOW_SESSION) fail("token_refused");
    const ipAddress = addressOf(call, settings);
    const token = await this.#admission.admit(ADMIN + route.path, secret, bearer ? "token" : "session", ipAddress);
    checkSameOrigin(raw, !bearer, settings);
    if (token.customerId !== null && !route.forCustomers) fail("token_out_of_scope");
    if (token.readOnly && route.method !== "GET" && !route.onlyReads) fail("token_read_only");
    const { lang: _lang, ...query } = checked(route.query, queryOf(raw));
    const caller = { token, ipAddress, lang: langOfRequest(raw), passphrase: passphraseOf(raw) };
    return { token, secret: secret ?? "", settings, query, caller };
  }

  async #perform(call: Call, route: Route, { settings, query, caller }: Admitted): Promise<Response> {
    const bytes =
      route.method === "GET"
        ? new Uint8Array()
        : await readBody(call.env.incoming, settings[route.file ?? "maxMessageBytes"]);
    const body = route.file ? null : bodyOf(route.body ?? z.strictObject({}), bytes, settings);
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
      return answer instanceof Download ? answerDownload(answer) : answerJson(JSON.stringify(answer), route.status);
    }
    const request = JSON.stringify([route.id, input.params, query, sha256(bytes), caller.passphrase]);
    const isRepeatable = route.isRepeatable ?? false;
    const { text, isRepeat } = await this.#admission.once(caller, { key, request, isRepeatable }, async (node) =>
      JSON.stringify(await route.handle(node, input)),
    );
    return answerJson(text, route.status, isRepeat ? { "Idempotent-Replayed": "true" } : {});
  }

  #stream(call: Call, { secret, query }: Admitted): Response {
    const last = call.req.header("last-event-id");
    const after = last && /^\d{1,15}$/.test(last) ? Number(last) : (query.after as number | undefined);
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
            for (const event of events) await stream.writeSSE({ id: String(event.seq), data: JSON.stringify(event) });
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

  #session(call: Call, token: Token, { name }: ConfigView): Response {
    return call.json({ node: name, token: viewToken(token) }, 200, API_HEADERS);
  }

  async #signIn(call: Call, given: string, settings: ConfigView): Promise<Token> {
    const { url } = settings;
    const { token, secret } = await this.#admission.signIn(given, addressOf(call, settings));
    const secure =
      call.req.header("x-forwarded-proto") === "https" || url?.startsWith(`https://${call.req.header("host")}`);
    const expires = new Date(token.expiresAtMs ?? 0);
    setCookie(call, this.#cookie, secret, { httpOnly: true, sameSite: "Strict", path: "/", secure, expires });
    return token;
  }

  /** The token leaves the address bar, whether or not it was still good. */
  async #followLink(call: Call): Promise<Response> {
    const [settings, secret] = [await this.#node.config.all(), call.req.query("token") ?? ""];
    checkHost(call.req.header("host") ?? "", settings);
    for (const [name, value] of Object.entries(API_HEADERS)) call.header(name, value);
    // A program that only looks at the link must not use it up.
    if (call.req.raw.method === "HEAD") return call.body(null);
    try {
      await this.#admission.admit("/", secret, "link", addressOf(call, settings));
      await this.#signIn(call, secret, settings);
      return call.redirect("./", 303);
    } catch (error) {
      if (codeOf(error) !== "token_refused") throw error;
      return call.redirect("./#/?link=spent", 303);
    }
  }
}

/** `closing` ends its streams and its waits. */
export async function adminApi(node: Node, closing: AbortSignal): Promise<Hono<Env>> {
  return new AdminApi(node, await node.admission(), (await node.status()).agentId, closing).app();
}
