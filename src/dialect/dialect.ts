import type { Json, JsonLimits, JsonObject } from "../base/json.js";
import type { Inbound, Outbound, Wire } from "../message/types.js";
import type { Card } from "../peer/types.js";

/** A wire format. It translates and nothing more: it keeps no state and decides nothing. */
export interface Dialect {
  name: string;
  /** The path, under a node's URL, at which it takes this dialect's messages. */
  route: string;
  /** Whether a mail with this subject is worth downloading. All other mail is the owner's own. */
  claimsSubject(subject: string): boolean;
  /** The readers throw a NodeError that names what is wrong. */
  read(wire: Wire, limits: JsonLimits): Inbound;
  write(outbound: Outbound): Promise<Wire>;
  readCard(document: Json): Card;
  writeCard(card: Card): JsonObject;
}
