import type { Channel } from "../channel.js";

export interface HttpNeeds {
  /** The key that a peer issued to us, if any. Throws if there should be one and it cannot be had. */
  credentialFor(peerId: string): Promise<string | null>;
  maxReplyBytes(): Promise<number>;
}

export function httpChannel(needs: HttpNeeds): Channel {
  return {
    name: "http",
    async destination({ id, url }) {
      if (url !== null) await needs.credentialFor(id);
      return url;
    },
    async send(url, { text, secret, headers: asked }, { id, keyHeader }, signal, patience) {
      const { post } = await import("./post.js");
      const key = asked ? null : await needs.credentialFor(id);
      const headers =
        asked ?? (key === null ? {} : keyHeader ? { [keyHeader]: key } : { authorization: `Bearer ${key}` });
      const secrets = [key ?? Object.values(headers), secret ?? []].flat();
      return post({ url, text, headers, secrets, signal, patience, maxReplyBytes: await needs.maxReplyBytes() });
    },
    close() {},
  };
}
