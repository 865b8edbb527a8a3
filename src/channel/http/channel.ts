// Sends to a peer's URL: by a plain POST, or through its protocol's client.

import { lazy } from "../../base/async.js";
import type { Handoff } from "../../message/transport.js";
import { resolveCredential } from "../../peer/credential.js";
import type { Channel } from "../../runtime/channel.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../settings/queries.js";

/** The key that a peer issued to us, if any. Throws if there should be one and it cannot be had. */
export async function credentialFor({ store, vault }: Context, peerId: string): Promise<string | null> {
  const credential = await store.read((db) => vault.read(db, `credential:${peerId}`));
  return credential && resolveCredential(credential, process.env);
}

export function httpChannel(context: Context): Channel {
  const { store, protocols, world } = context;
  const oauth = lazy(async () => {
    const { accessTo, askWithAccess, Tokens } = await import("./oauth.js");
    return { accessTo, askWithAccess, tokens: new Tokens(() => world.nowMs()) };
  });
  return {
    name: "http",
    async destination({ id, url }) {
      if (url !== null) await credentialFor(context, id);
      return url;
    },
    async send(url, { text, secret, headers: asked, contentType }, peer, signal, keepWaiting) {
      if (peer.binding) return (await protocols.client(peer.dialect)).send(peer, text, signal, keepWaiting);
      const [{ post }, { maxMessageBytes: maxReplyBytes }] = [
        await import("./post.js"),
        await store.read(readSettings),
      ];
      const ask = (headers: Record<string, string>, keys: string[]): Promise<Handoff> => {
        const secrets = [keys, secret ?? []].flat();
        return post({ url, callee: peer, text, headers, contentType, secrets, signal, keepWaiting, maxReplyBytes });
      };
      if (asked) return ask(asked, Object.values(asked));
      const { accessTo, askWithAccess, tokens } = await oauth();
      // An access token is a bearer token, whatever header the card names.
      const header = peer.oauthClient ? null : peer.keyHeader;
      return askWithAccess(peer, await accessTo(context, tokens, peer), signal, (key) =>
        key === null ? ask({}, []) : ask(header ? { [header]: key } : { authorization: `Bearer ${key}` }, [key]),
      );
    },
    close() {},
  };
}
