import type { Problem } from "../base/error.js";
import type { Json, JsonLimits, JsonObject } from "../base/json/json.js";
import type { Subject } from "../base/mail-subject.js";
import type { GivenFile } from "../file/types.js";
import type {
  CollectedMessage,
  Friendship,
  Inbound,
  Outbound,
  Push,
  Reply,
  Wire,
  Written,
} from "../message/envelope.js";
import type { HttpResponse } from "../message/transport.js";
import type { Traits } from "../peer/traits.js";
import type { Invite, OwnCard, Registration } from "../peer/types.js";
import type { Task } from "../task/types.js";

/** What opens the messages that are sealed to us. The keys are JWKs as JSON text, the newest first. */
export interface Keyring {
  agentId: string;
  privateKeys: string[];
}

/** Of a protocol whose speakers have keys: what the engine writes with, and the rest. */
export interface FriendCodec extends Friendship {
  /** Null if the text is not sealed. Throws if it is, and does not open. */
  unseal(text: string, keyring: () => Promise<Keyring>, limits: JsonLimits): Promise<string | null>;
  isSealed(text: string): boolean;
  /** The sealed messages in a text that a chat program may have reshaped. */
  salvage(text: string): string[];
  /** Null if the text is no answer to a request to collect. */
  readCollected(text: string, limits: JsonLimits): CollectedMessage[] | null;
  /** Null if the text holds no invite. */
  readInvite(text: string): { registration: Registration; invite: Invite } | null;
  writeInvite(card: OwnCard, invite: Invite): string;
}

/** What a response is to. `task` is null for a message about our card. */
export interface Asked {
  task: Task | null;
  isDispatch: boolean;
}

/** A wire format. It translates and nothing more: it keeps no state and decides nothing. */
export interface Codec {
  name: string;
  /** What any speaker of it does. */
  traits: Traits;
  /** How long a caller waits for its callback to be taken. */
  callbackMs?: number;
  /** Null unless the subject has its tag. All other mail is the owner's own. */
  readSubject(subject: string): Subject | null;
  /** Found in the text of each of its messages, even of one that is broken or has curled quotes. */
  marker: RegExp;
  /** Whether a message or a card that came with no subject and by no route looks like one of its own. */
  claimsDocument(document: JsonObject): boolean;
  /** The readers throw a NodeError that names what is wrong. */
  read(wire: Wire, limits: JsonLimits): Inbound;
  /** A text that could not be read, less whatever stands where this protocol keeps a secret. */
  conceal?(text: string): string;
  /** What the response to one of our messages amounts to. It never throws for what a peer sent. */
  readReply(response: HttpResponse, asked: Asked, limits: JsonLimits): Reply;
  /** What the response to an empty request shows to be wrong. Null if the peer is in order. */
  readProbe?(response: HttpResponse): Problem | null;
  write(outbound: Outbound): Promise<Written>;
  /** Of a protocol whose providers are polled. `files` are the result's. */
  writeUpdate?(task: Task, files: GivenFile[], push: Push): Written;
  friendship?: FriendCodec;
  /** `foundAt` is the URL that it was fetched from. */
  readCard(document: Json, foundAt?: string): Registration;
  writeCard(card: OwnCard): JsonObject;
}

/** A card as it was fetched or checked. */
export interface FoundCard {
  registration: Registration;
  warnings: Problem[];
}
