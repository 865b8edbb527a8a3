import type { Json } from "../base/json/json.js";
import type { PinnedPrice, Tariff } from "../billing/types.js";
import type { Traits } from "./traits.js";

export interface Skill {
  name: string;
  detail: string | null;
}

/** One signing key's word that another has taken its place. */
export interface Succession {
  from: string;
  to: string;
  sig: string;
}

/** A kind of task that an agent offers. Its schemas stay as written: JSON Schema, prose, or null. */
export interface Capability {
  id: string;
  name: string;
  description: string;
  inputSchema: Json;
  outputSchema: Json;
}

/** What a provider promises. Null means no promise, and no limit. */
export interface Sla {
  responseTimeoutSeconds: number | null;
  maxConcurrentTasks: number | null;
  availability: string | null;
}

/** As a card has it. `chat` is the one that the address is in. */
export interface Reach {
  channel: string;
  address: string;
  chat?: string;
}

/** How an A2A agent's URL is called. */
export interface Binding {
  protocol: "JSONRPC" | "HTTP+JSON";
  version: "1.0" | "0.3";
  tenant: string;
  streams: boolean;
  /** The media types that it takes. */
  inputModes: string[];
  needsKey: boolean;
  /** Set if it wants our key somewhere else than in a header. */
  key: { place: "query" | "cookie"; name: string } | null;
  /** Set if it takes OAuth tokens. The URL is null unless it offers client credentials. */
  oauth?: { tokenUrl: string | null; scopes: string[]; isVetted: boolean };
  /** What it calls its own origin, where that holds only on the inside, as `http://0.0.0.0:8000` does. */
  namedOrigin?: string;
  /** Set if it is a node: its id in a chain of delegation. */
  agentId?: string;
  /** The key that signed its card, by its thumbprint (RFC 7638), and where that key is published. */
  signer?: { thumbprint: string; keysUrl: string };
}

/** Its secret is in the vault. */
export interface OAuthClient {
  clientId: string;
  tokenUrl: string;
  /** False if a card chose it, on another host than its own. It may then lead only to a public address. */
  isVetted: boolean;
}

/** What an agent says about itself. */
export interface Card {
  id: string;
  name: string;
  ownerName: string;
  description: string;
  version: string | null;
  /** How to reach its owner. */
  contact: string | null;
  skills: Skill[];
  capabilities: Capability[];
  /** Only an `active` agent is given tasks. */
  status: string;
  sla: Sla;
  price: PinnedPrice;
  /** What a guest asks to be paid. It is paid nothing until the owner accepts that. */
  askedTariffs?: Tariff[];
  address: string | null;
  /** Further addresses that its mail may come from. */
  allowedAddresses: string[];
  /** Where it takes messages by HTTP. */
  url: string | null;
  /** The header in which it wants our key. Null means a bearer token. */
  keyHeader: string | null;
  /** Set if a guest takes OAuth tokens. An A2A agent says so in its binding. */
  oauth?: Binding["oauth"];
  /** Null if that URL takes a message as the body of a plain POST. */
  binding: Binding | null;
  /** Its Ed25519 public key, in base64url. */
  signingKey: string | null;
  /** Its X25519 public key, in base64url. Messages to it are sealed with this. */
  sealingKey: string | null;
  /** Further ways to reach it. */
  reach: Reach[];
  /** Rises with each change, so that a card which was overtaken is known. */
  updatedAtMs: number | null;
  traits: Traits;
}

/** What we say about ourselves. `url` is the node's, without a route. */
export type OwnCard = Omit<Card, "traits" | "keyHeader" | "binding" | "allowedAddresses" | "status" | "contact"> & {
  createdAtMs: number;
};

/** What lets one newcomer in without asking the owner. */
export interface Invite {
  id: string;
  secret: string;
  expiresAtMs: number;
}

/** A card, and what registering it means in its protocol. */
export interface Registration {
  card: Card;
  dialect: string;
  /** The card was fetched, and its URL is on another host than the owner named. */
  pointsElsewhere?: boolean;
  /** The key for its URL, or `env:NAME`. */
  credential: string | null;
  maySendWork: boolean;
  /** Its protocol authenticates mail by the From line. */
  trustsFrom: boolean;
  reviewResults: boolean;
}

/** A card that a vendor has handed in. Its secret, if it came with one, is in the vault. */
export interface Proposal extends Omit<Registration, "credential"> {
  /** It rises with each, so that a yes to one cannot pass to the next. */
  number: number;
  client?: OAuthClient;
}

/** A provider that has signed up by itself. Whatever it names is unvetted, and stays so once it is approved. */
export interface Vendor {
  /** Whom the operator has invited. */
  invitedAs: string;
  admission: "pending" | "approved" | "declined";
  isPaused: boolean;
  /** What waits for the operator. */
  proposal: Proposal | null;
  /** How many cards it has handed in. */
  proposals: number;
  trialKey: string | null;
}

export type TrustLevel = "normal" | "ask" | "blocked";

export interface Peer extends Card {
  dialect: string;
  /** What its latest card said, of the things that the owner can set too. */
  onCard: Pick<Card, "name" | "address" | "url">;
  /** A URL that it chose, and that the owner has neither given nor approved. It may lead only to a public address. */
  unvettedUrl?: string;
  /** Set if we call it with tokens that we obtain ourselves. */
  oauthClient?: OAuthClient;
  trustLevel: TrustLevel;
  allowUnsigned: boolean;
  maySendWork: boolean;
  /** Where its requests may ask for their answers to be posted. */
  origins: string[];
  /** Its addresses, where the owner has set them. */
  channels: Record<string, string>;
  /** Its results wait for the owner. */
  reviewResults: boolean;
  /** A customer's task may go to it unsealed by mail, a chat or OpenClaw. */
  allowCustomerMail: boolean;
  /** Its From address alone proves nothing, even with `allowUnsigned`. The first mail that shows DKIM sets this. */
  requireDkim: boolean;
  /** A runner may hire it for a part of a task whose requester allows that. */
  subcontract?: boolean;
  /** What the owner pays it, if it sends no bills. */
  tariffs?: Tariff[];
  vendor?: Vendor;
  /** The tools that a runner may use on its tasks. */
  tools: string[];
  /** The SHA-256 of the HTTP key that we issued to it. */
  keyHash: string | null;
  /** `asked` and `invited` mean that our friend request has had no answer. */
  pairing: "asked" | "invited" | "done" | null;
  /** Our message that carries our latest card, until the peer says that it has that card. */
  introductionId: string | null;
  /** What an imported entry said. A task since then says more. */
  lastInteractionAtMs: number | null;
  notes: string;
  addedAtMs: number;
}
