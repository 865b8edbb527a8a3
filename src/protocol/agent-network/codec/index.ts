import { NodeError } from "../../../base/error.js";
import type { Codec } from "../../../runtime/codec.js";
import { readCard, writeCard } from "./card.js";
import { readCollected, writeCollect } from "./collect.js";
import { readInvite, writeInvite } from "./invite.js";
import { NAME, readSubject, TRAITS } from "./names.js";
import { read } from "./read.js";
import { isSealed, salvage, seal, unseal } from "./seal.js";
import { introduce, signAgain, write, writeStatement } from "./write.js";

export const agentNetwork: Codec = {
  name: NAME,
  traits: TRAITS,
  readSubject,
  marker: /protocol\\?["'“”‘’＂]\s{0,20}[:：]\s{0,20}\\?["'“”‘’＂]agent-network/,
  claimsDocument: (document) => "protocol" in document || "agentId" in document,
  read,
  readReply({ status, text }, _asked, limits) {
    try {
      return status < 300 && text ? { inbound: read({ subject: null, text }, limits) } : null;
    } catch (error) {
      // A webhook may answer with anything.
      if (error instanceof NodeError) return null;
      throw error;
    }
  },
  write,
  friendship: {
    introduce,
    signAgain,
    seal,
    unseal,
    isSealed,
    salvage,
    writeCollect,
    writeStatement,
    readCollected,
    readInvite,
    writeInvite,
  },
  readCard,
  writeCard,
};
