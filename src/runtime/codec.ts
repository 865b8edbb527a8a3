import type { Problem } from "../base/error.js";
import type { Json, JsonLimits, JsonObject } from "../base/json.js";
import type { Prefix } from "../base/subject.js";
import type { GivenFile } from "../file/types.js";
import type {
  CollectInbound,
  Friendship,
  HeldMessage,
  HttpResponse,
  Inbound,
  IntakeResult,
  Outbound,
  Push,
  Reply,
  Wire,
  Written,
} from "../message/types.js";
import type { OwnCard, Registration, Traits } from "../peer/types.js";
import type { Task } from "../task/types.js";

/** A path, under a node's URL, at which it takes a dialect's messages. */
export interface Route {
  path: string;
  /** What proves the caller: the message itself or a peer's key, a peer's key alone, or one task's own key. */
  credential: "signature" | "peerKey" | "taskKey";
  /** The header that has the key. Null means a bearer token. */
  keyHeader: string | null;
  /** How long the caller has to send its body. */
  withinMs?: number;
}

export interface MessageRoute extends Route {
  /** The response to a call whose message was taken. */
  writeAcknowledgement(intake: IntakeResult): { status: number; body: JsonObject };
}

/** What opens the messages that are sealed to us. The keys are JWKs as JSON text, the newest first. */
export interface Keyring {
  agentId: string;
  privateKeys: string[];
}

/** The reading side of a dialect whose speakers have keys. */
export interface Opener {
  /** Null if the text is not sealed. Throws if it is, and does not open. */
  unseal(text: string, keyring: () => Promise<Keyring>, limits: JsonLimits): Promise<string | null>;
  isSealed(text: string): boolean;
  /** The sealed messages in a text that a chat program may have reshaped. */
  salvage(text: string): string[];
  /** Null if the text is no request to collect. Throws if it is one, and is malformed. */
  readCollect(text: string, limits: JsonLimits): CollectInbound | null;
  /** The body of the answer to such a request. */
  writeHeld(held: HeldMessage[]): JsonObject;
  /** Null if the text is no such answer. */
  readHeld(text: string, limits: JsonLimits): HeldMessage[] | null;
}

export interface Subject extends Prefix {
  taskId: string;
  /** It is fresh, and has a request's tag. */
  opensTask: boolean;
}

/** What a response is to. `task` is null for a message about our card. */
export interface Asked {
  task: Task | null;
  isDispatch: boolean;
}

/** A wire format. It translates and nothing more: it keeps no state and decides nothing. */
export interface Dialect {
  name: string;
  /** What any speaker of it does. */
  traits: Traits;
  routes: MessageRoute[];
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
  /** A text that could not be read, less whatever stands where this dialect keeps a secret. */
  conceal?(text: string): string;
  /** What the response to one of our messages amounts to. It never throws for what a peer sent. */
  readReply(response: HttpResponse, asked: Asked, limits: JsonLimits): Reply;
  /** What the response to an empty request shows to be wrong. Null if the peer is in order. */
  readProbe?(response: HttpResponse): Problem | null;
  write(outbound: Outbound): Promise<Written>;
  /** Of a dialect whose providers are polled. `files` are the result's. */
  writeUpdate?(task: Task, files: GivenFile[], push: Push): Written;
  friendship?: Friendship & Opener;
  /** The body that turns a call away. */
  writeRefusal(status: number, why: Problem, taskId: string | null): JsonObject;
  /** `foundAt` is the URL that it was fetched from. */
  readCard(document: Json, foundAt?: string): Registration;
  writeCard(card: OwnCard): JsonObject;
}
