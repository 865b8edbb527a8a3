import assert from "node:assert";
import type { Access } from "../../protocol/a2a/client/connection.js";
import type { Addressee, Channel, Follower } from "../../runtime/channel.js";

export interface HttpNeeds {
  /** The key that a peer issued to us, if any. Throws if there should be one and it cannot be had. */
  credentialFor(peerId: string): Promise<string | null>;
  /** For an A2A agent: that key, or what gets us tokens. It throws likewise. */
  accessTo(peer: Addressee): Promise<Access>;
  maxReplyBytes(): Promise<number>;
  maxFileBytes(): Promise<number>;
}

async function a2aClient(
  needs: HttpNeeds,
  peer: Addressee,
): Promise<import("../../protocol/a2a/client/calls.js").A2aClient> {
  const { A2aClient } = await import("../../protocol/a2a/client/calls.js");
  const { url, binding } = peer;
  assert(url && binding, "an A2A agent is called at its URL");
  const limits = { maxReplyBytes: await needs.maxReplyBytes(), maxFileBytes: await needs.maxFileBytes() };
  return new A2aClient({ ...peer, url, binding }, await needs.accessTo(peer), limits);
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
    async send(url, { text, secret, headers: asked, contentType }, peer, signal, keepWaiting) {
      if (peer.binding) return (await a2aClient(needs, peer)).send(text, signal, keepWaiting);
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
        keepWaiting,
        maxReplyBytes: await needs.maxReplyBytes(),
      });
    },
    close() {},
  };
}
