// Sends to a peer's URL: by a plain POST, or through its protocol's client.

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
  const { store, protocols } = context;
  return {
    name: "http",
    async destination({ id, url }) {
      if (url !== null) await credentialFor(context, id);
      return url;
    },
    async send(url, { text, secret, headers: asked, contentType }, peer, signal, keepWaiting) {
      const { id, keyHeader, binding, dialect } = peer;
      if (binding) return (await protocols.client(dialect)).send(peer, text, signal, keepWaiting);
      const { post } = await import("./post.js");
      const key = asked ? null : await credentialFor(context, id);
      const headers =
        asked ?? (key === null ? {} : keyHeader ? { [keyHeader]: key } : { authorization: `Bearer ${key}` });
      const secrets = [key ?? Object.values(headers), secret ?? []].flat();
      const maxReplyBytes = (await store.read(readSettings)).maxMessageBytes;
      return post({ url, callee: peer, text, headers, contentType, secrets, signal, keepWaiting, maxReplyBytes });
    },
    close() {},
  };
}
