// Learns of other instances' commits, by LISTEN on a connection of its own.

import type pg from "pg";
import { SECOND_MS } from "../../base/time.js";
import type { Server } from "./server.js";

export const CHANNEL = "errandry_commits";

export class Listener {
  readonly #server: Server;
  readonly #onNotify: (payload: string | null) => void;
  #client: pg.Client | null = null;
  #retry: NodeJS.Timeout | undefined;

  /** A null payload means that anything may have happened, because we were not listening. */
  constructor(server: Server, onNotify: (payload: string | null) => void) {
    this.#server = server;
    this.#onNotify = onNotify;
  }

  start(): void {
    if (this.#client) return;
    try {
      this.#listen(this.#server.client());
    } catch {
      this.#startLater();
    }
  }

  #startLater(): void {
    void this.stop();
    this.#retry = setTimeout(() => this.start(), SECOND_MS).unref();
  }

  #listen(client: pg.Client): void {
    this.#client = client;
    const lost = (): void => {
      if (this.#client === client) this.#startLater();
    };
    client.on("error", lost).on("end", lost);
    client.on("notification", ({ payload = "" }) => this.#onNotify(payload));
    client
      .connect()
      .then(() => client.query(`listen ${CHANNEL}`))
      .then(() => this.#onNotify(null), lost);
  }

  async stop(): Promise<void> {
    const client = this.#client;
    this.#client = null;
    clearTimeout(this.#retry);
    await client?.end().catch(() => {});
  }
}
