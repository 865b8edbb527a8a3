import type { Parcel } from "../../message/types.js";
import type { Channel } from "../channel.js";

export interface HttpNeeds {
  /** The key that a peer issued to us, if any. */
  credentialFor(peerId: string): Promise<string | null>;
  maxReplyBytes(): Promise<number>;
  nowMs(): number;
}

export function httpChannel(needs: HttpNeeds): Channel {
  return {
    name: "http",
    destination: async (peer) => peer.url,
    async send(url, { text }, peer, signal) {
      const { post } = await import("./post.js");
      const credential = await needs.credentialFor(peer.id);
      const posted = await post({ url, text, credential, signal, maxReplyBytes: await needs.maxReplyBytes() });
      if (posted.outcome !== "sent") return posted;
      const reply: Parcel = {
        channel: "http",
        subject: null,
        text: posted.replyText,
        atMs: needs.nowMs(),
        address: null,
        transportId: null,
        raw: null,
        caller: { ipAddress: null, calledPeerId: peer.id },
      };
      return { outcome: "sent", transportId: null, reply };
    },
    close() {},
  };
}
