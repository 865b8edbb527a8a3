import type { ChannelKind } from "../relay.js";
import { mailReader } from "./reader/watch.js";
import { mailSender } from "./sender/index.js";

export const mail: ChannelKind = {
  open: (context) => ({
    name: "mail",
    addressOf: (peer) => peer.address,
    ...mailSender(context),
    reader: mailReader(context),
  }),
};
