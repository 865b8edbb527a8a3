import { supports } from "../../peer/traits.js";
import type { Peer } from "../../peer/types.js";
import type { Task } from "../../task/types.js";
import type { UnitOfWork } from "../unit.js";

/** Whether the owner must accept the result. For a peer that sends no bill, the trust level `ask` means that. */
export async function wantsReview(unit: UnitOfWork, peer: Peer, { brief }: Task): Promise<boolean> {
  if (peer.reviewResults || (peer.trustLevel === "ask" && !supports(peer.traits, "bills"))) return true;
  return brief.capability !== null && (await unit.settings()).reviewCapabilities.includes(brief.capability);
}
