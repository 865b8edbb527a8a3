// HTTP requests to one A2A agent's origin, each with our key where its card wants it.

import { isConfidential } from "../../../base/names.js";
import { openStream } from "../../../channel/http/connect.js";
import { type Access, askWithAccess, formEncoded } from "../../../channel/http/oauth.js";
import { type HttpRequest, post } from "../../../channel/http/post.js";
import type { Handoff } from "../../../message/transport.js";
import { supports } from "../../../peer/traits.js";
import type { Binding } from "../../../peer/types.js";
import type { Addressee } from "../../../runtime/channel.js";
import { BILLING } from "../codec/names.js";
import { following, MAX_REDIRECTS, nextUrl } from "./redirect.js";

export type Agent = Addressee & { url: string; binding: Binding };

export type Request = Pick<HttpRequest, "url" | "text" | "headers" | "contentType">;

export class Connection {
  readonly #agent: Agent;
  readonly #access: Access;

  constructor(agent: Agent, access: Access) {
    [this.#agent, this.#access] = [agent, access];
  }

  exchange(request: Omit<HttpRequest, "secrets" | "callee">): Promise<Handoff> {
    return askWithAccess(this.#agent, this.#access, request.signal, async (key) => {
      // A key in the query comes back encoded, where an error repeats the URL.
      const secrets = key === null ? [] : [key, encodeURIComponent(key), formEncoded(key)];
      const ask = (url: string): Promise<Handoff> =>
        post({ ...request, ...this.#withKey(url, request.headers, key), callee: this.#agent, secrets });
      const { url: first } = this.#withKey(request.url, request.headers, key);
      return (await following(first, request.text === null, ask)).handoff;
    });
  }

  /** Null if no stream can be asked for. */
  async stream({ url: first, text: body, headers: asked }: Request, signal: AbortSignal): Promise<Response | null> {
    const key = await this.#access(signal);
    if (key !== null && (typeof key !== "string" || !isConfidential(first))) return null;
    let next: string | null = first;
    for (let count = 0; next !== null && count <= MAX_REDIRECTS; count++) {
      const { url, headers } = this.#withKey(next, asked, key);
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

  #withKey(given: string, asked: Request["headers"], key: string | null): Pick<Request, "url" | "headers"> {
    const [url, headers] = [new URL(given), new Headers(asked)];
    const { keyHeader, traits, binding, oauthClient } = this.#agent;
    if (traits && supports(traits, "bills")) headers.set("A2A-Extensions", BILLING);
    // An access token is a bearer token, whatever other schemes the card has.
    const [header, elsewhere] = oauthClient ? [null, null] : [keyHeader, binding.key];
    if (key !== null && elsewhere?.place === "query") url.searchParams.set(elsewhere.name, key);
    else if (key !== null && elsewhere) headers.set("cookie", `${elsewhere.name}=${key}`);
    else if (key !== null) headers.set(header ?? "authorization", header ? key : `Bearer ${key}`);
    return { url: url.href, headers: Object.fromEntries(headers) };
  }
}
