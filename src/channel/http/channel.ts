import type { Addressee, Channel, Follower } from "../channel.js";

export interface HttpNeeds {
  /** The key that a peer issued to us, if any. Throws if there should be one and it cannot be had. */
  credentialFor(peerId: string): Promise<string | null>;
  maxReplyBytes(): Promise<number>;
}

async function a2aClient(needs: HttpNeeds, peer: Addressee): Promise<import("./a2a.js").A2aClient> {
  const { A2aClient } = await import("./a2a.js");
  return new A2aClient(peer, await needs.credentialFor(peer.id), await needs.maxReplyBytes());
}

export function httpFollower(needs: HttpNeeds): Follower {
  return {
    lookUp: async (peer, lookup, signal) => (await a2aClient(needs, peer)).lookUp(lookup, signal),
    watch: async (peer, remoteId, signal) => (await a2aClient(needs, peer)).watch(remoteId, signal),
  };
}

export function httpChannel(needs: HttpNeeds): Channel {
  return {
    name: "http",
    async destination({ id, url }) {
      if (url !== null) await needs.credentialFor(id);
      return url;
    },
    async send(url, { text, secret, headers: asked, contentType }, peer, signal, patience) {
      if (peer.binding) return (await a2aClient(needs, peer)).send(text, signal, patience);
      const { id, keyHeader } = peer;
      const { post } = await import("./post.js");
      const key = asked ? null : await needs.credentialFor(id);
      const headers =
        asked ?? (key === null ? {} : keyHeader ? { [keyHeader]: key } : { authorization: `Bearer ${key}` });
      const secrets = [key ?? Object.values(headers), secret ?? []].flat();
      return post({
        url,
        callee: peer,
        text,
        headers,
        contentType,
        secrets,
        signal,
        patience,
        maxReplyBytes: await needs.maxReplyBytes(),
      });
    },
    close() {},
  };
}
