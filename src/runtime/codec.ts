// What the node knows of a protocol, and how it finds the right one. src/protocol/index.ts lists them.

import assert from "node:assert";
import { oneOf } from "../base/arguments.js";
import type { Problem } from "../base/error.js";
import { isObject, type Json, type JsonLimits, type JsonObject, tryParseJson } from "../base/json.js";
import type { Prefix } from "../base/subject.js";
import type { Translator } from "../engine/engine.js";
import type { KeySettings } from "../engine/peer/oauth.js";
import type { GivenFile } from "../file/types.js";
import type {
  Friendship,
  Handoff,
  HeldMessage,
  HttpResponse,
  Inbound,
  Outbound,
  Push,
  Reply,
  Wire,
  Written,
} from "../message/types.js";
import type { Traits } from "../peer/traits.js";
import type { Invite, OwnCard, Registration } from "../peer/types.js";
import type { Task } from "../task/types.js";
import type { Addressee, KeepWaiting } from "./channel.js";
import type { Endpoint } from "./endpoint.js";

/** Each part is loaded when first used, so a command that only reads the store starts quickly. */
export interface Protocol {
  /** As a peer's `dialect` has it. */
  name: string;
  codec(): Promise<Codec>;
  /** What it answers by HTTP, under the node's URL. */
  endpoints(): Promise<Endpoint[]>;
  /** Only if its messages are parts of calls. Any other protocol's stand alone, and may go by any channel. */
  client?(): Promise<Client>;
}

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
  readCollected(text: string, limits: JsonLimits): HeldMessage[] | null;
  /** Null if the text holds no invite. */
  readInvite(text: string): { registration: Registration; invite: Invite } | null;
  writeInvite(card: OwnCard, invite: Invite): string;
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

export type Dialect = Codec;

/** Finds a task at a provider that is polled: by the provider's own id, or else by that of our request. */
export type Lookup = { remoteId: string } | { messageId: string };

export interface FoundCard {
  registration: Registration;
  warnings: Problem[];
}

/** Calls the peers whose cards give a `binding`. */
export interface Client {
  send(peer: Addressee, text: string, signal: AbortSignal, keepWaiting: KeepWaiting): Promise<Handoff>;
  /** The response is the task as it stands. It has none if the task is not found by its request. */
  lookUp(peer: Addressee, lookup: Lookup, signal: AbortSignal): Promise<Handoff>;
  /** Listens to the task's stream, and gives true if that tells of a change. */
  watch(peer: Addressee, remoteId: string, signal: AbortSignal): Promise<boolean>;
  /** Tries a peer without giving it a task. Null if it is in order. */
  probe(peer: Addressee, signal: AbortSignal): Promise<Problem | null>;
  /** Fetches the card at a URL that the owner has given. */
  discover(url: string, keys: KeySettings): Promise<FoundCard>;
  /** Checks the signature of a card that the owner has given, with the keys that its signer publishes. */
  verify(document: Json, registration: Registration): Promise<FoundCard>;
}

export class Protocols implements Translator {
  /** The first is our own: the one that friends speak, and the default. */
  readonly all: Protocol[] = [];

  /** Fails for a name that no protocol has. */
  async codec(name?: string): Promise<Codec> {
    return this.#named(name).codec();
  }

  /** Without a name, that of the first protocol which has one. */
  client(name?: string): Promise<Client> {
    const client = (name === undefined ? this.all.find((each) => each.client) : this.#named(name))?.client;
    assert(client, "only a protocol with a client gives a peer a binding");
    return client();
  }

  /** The codecs whose messages may come by any channel. */
  standalone(): Promise<Codec[]> {
    return Promise.all(this.all.filter(({ client }) => !client).map(({ codec }) => codec()));
  }

  /** For a message or a card that came with no subject and by no route. If none claims it, the default says what is wrong. */
  async codecFor(document: Json | undefined): Promise<Codec> {
    for (const protocol of this.all) {
      const codec = await protocol.codec();
      if (isObject(document) && codec.claimsDocument(document)) return codec;
    }
    return this.codec();
  }

  /** Null unless the subject has some protocol's tag. */
  async readSubject(subject: string | null): Promise<(Subject & { codec: Codec }) | null> {
    if (subject === null) return null;
    for (const codec of await this.standalone()) {
      const read = codec.readSubject(subject);
      if (read) return { codec, ...read };
    }
    return null;
  }

  async read(wire: Wire, limits: JsonLimits): Promise<Inbound> {
    const tagged = await this.readSubject(wire.subject);
    return (tagged?.codec ?? (await this.codecFor(tryParseJson(wire.text, limits)))).read(wire, limits);
  }

  async write(name: string, outbound: Outbound): Promise<Written> {
    return (await this.codec(name)).write(outbound);
  }

  async writeUpdate(name: string, task: Task, files: GivenFile[], push: Push): Promise<Written> {
    const { writeUpdate } = await this.codec(name);
    assert(writeUpdate, "only a protocol whose providers are polled takes pushes");
    return writeUpdate(task, files, push);
  }

  async friendshipOf(name?: string): Promise<FriendCodec> {
    const { friendship } = await this.codec(name);
    assert(friendship, "only a protocol with friendship gives a peer keys, or has it befriended");
    return friendship;
  }

  async traitsOf(name: string): Promise<Traits> {
    return (await this.codec(name)).traits;
  }

  #named(name: string | undefined): Protocol {
    const names = this.all.map((each) => each.name);
    return this.all[name === undefined ? 0 : names.indexOf(oneOf("dialect", name, names))] as Protocol;
  }
}
