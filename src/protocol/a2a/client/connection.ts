// HTTP requests to one A2A agent's origin, each with our key where its card wants it.

import { isConfidential } from "../../../base/names.js";
import { openStream } from "../../../channel/http/connect.js";
import { type HttpRequest, post } from "../../../channel/http/post.js";
import { following, MAX_REDIRECTS, nextUrl } from "../../../channel/http/redirect.js";
import type { Handoff } from "../../../message/types.js";
import { supports } from "../../../peer/traits.js";
import type { Binding } from "../../../peer/types.js";
import type { Addressee } from "../../../runtime/channel.js";
import { BILLING } from "../codec/names.js";
import { formEncoded, type Grant, type NoToken, type Tokens } from "./oauth.js";

/** A key as it was issued to us, or what gets us tokens. */
export type Access = string | { grant: Grant; tokens: Tokens } | null;

export type Agent = Addressee & { url: string; binding: Binding };

export type Request = Pick<HttpRequest, "url" | "text" | "headers" | "contentType">;

export class Line {
  readonly #agent: Agent;
  readonly #access: Access;

  constructor(agent: Agent, access: Access) {
    [this.#agent, this.#access] = [agent, access];
  }

  /** A 401 says that nothing was done, so the request is made once more with a new token. */
  async exchange(request: Omit<HttpRequest, "secrets" | "callee">): Promise<Handoff> {
    const { signal } = request;
    const withKey = async (key: string | NoToken | null): Promise<Handoff> => {
      if (typeof key === "object" && key !== null) return key;
      // A key in the query comes back encoded, where an error repeats the URL.
      const secrets = key === null ? [] : [key, encodeURIComponent(key), formEncoded(key)];
      const ask = (url: string): Promise<Handoff> =>
        post({ ...request, ...this.#dressed(url, request.headers, key), callee: this.#agent, secrets });
      const { url: first } = this.#dressed(request.url, request.headers, key);
      return (await following(first, request.text === null, ask)).handoff;
    };
    const key = await this.#key(signal);
    const handoff = await withKey(key);
    const mayBeStale = handoff.response?.status === 401 && typeof key === "string" && key !== this.#access;
    return mayBeStale ? withKey(await this.#key(signal, key)) : handoff;
  }

  /** Null if no stream can be asked for. */
  async stream({ url: first, text: body, headers: asked }: Request, signal: AbortSignal): Promise<Response | null> {
    const key = await this.#key(signal);
    if (key !== null && (typeof key !== "string" || !isConfidential(first))) return null;
    let next: string | null = first;
    for (let count = 0; next !== null && count <= MAX_REDIRECTS; count++) {
      const { url, headers } = this.#dressed(next, asked, key);
      const response = await openStream(this.#agent, url, {
        method: body === null ? "GET" : "POST",
        body,
        headers,
        signal,
      });
      if (response.ok) return response;
      await response.body?.cancel();
      next = nextUrl(url, body === null, {
        status: response.status,
        location: response.headers.get("location") ?? undefined,
      });
    }
    return null;
  }

  async #key(signal: AbortSignal, rejected?: string): Promise<string | NoToken | null> {
    const access = this.#access;
    return typeof access === "object" && access !== null ? access.tokens.get(access.grant, signal, rejected) : access;
  }

  #dressed(given: string, asked: Request["headers"], key: string | null): Pick<Request, "url" | "headers"> {
    const [url, headers] = [new URL(given), new Headers(asked)];
    const { keyHeader, traits, binding } = this.#agent;
    if (traits && supports(traits, "bills")) headers.set("A2A-Extensions", BILLING);
    // An access token is a bearer token, whatever other schemes the card has.
    const [header, elsewhere] = key === this.#access ? [keyHeader, binding.key] : [null, null];
    if (key !== null && elsewhere?.place === "query") url.searchParams.set(elsewhere.name, key);
    else if (key !== null && elsewhere) headers.set("cookie", `${elsewhere.name}=${key}`);
    else if (key !== null) headers.set(header ?? "authorization", header ? key : `Bearer ${key}`);
    return { url: url.href, headers: Object.fromEntries(headers) };
  }
}
