// What the node knows of a protocol, and how it finds the right one. src/protocol/index.ts lists them.

import assert from "node:assert";
import { oneOf } from "../base/arguments.js";
import type { Problem } from "../base/error.js";
import { isObject, type Json, type JsonLimits, tryParseJson } from "../base/json/json.js";
import type { Subject } from "../base/mail-subject.js";
import type { KeySettings } from "../engine/peer/register.js";
import type { Translator } from "../engine/unit.js";
import type { GivenFile } from "../file/types.js";
import type { Inbound, Outbound, Push, Wire, Written } from "../message/envelope.js";
import type { Handoff } from "../message/transport.js";
import type { Traits } from "../peer/traits.js";
import type { Registration } from "../peer/types.js";
import type { Task } from "../task/types.js";
import type { Addressee, KeepWaiting } from "./channel.js";
import type { Codec, FoundCard, FriendCodec } from "./codec.js";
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

/** Finds a task at a provider that is polled: by the provider's own id, or else by that of our request. */
export type Lookup = { remoteId: string } | { messageId: string };

/** Calls the peers whose cards give a `binding`. */
export interface Client {
  send(peer: Addressee, text: string, signal: AbortSignal, keepWaiting: KeepWaiting): Promise<Handoff>;
  /** The response is the task as it stands. It has none if the task is not found by its request. */
  lookUp(peer: Addressee, lookup: Lookup, signal: AbortSignal): Promise<Handoff>;
  /** Listens to the task's stream, and gives true if that tells of a change. */
  watch(
    peer: Addressee,
    remoteId: string,
    signal: AbortSignal,
    onProgress: (text: string) => Promise<void>,
  ): Promise<boolean>;
  /** Tries a peer without giving it a task. Null if it is in order. */
  probe(peer: Addressee, signal: AbortSignal): Promise<Problem | null>;
  /** Fetches the card at a URL. With `isUnvetted`, that is not the owner's choice, and only public addresses are called. */
  discover(url: string, keys: KeySettings, isUnvetted?: boolean): Promise<FoundCard>;
  /** Checks the signature of a card, with the keys that its signer publishes. */
  verify(document: Json, registration: Registration, isUnvetted?: boolean): Promise<FoundCard>;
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
