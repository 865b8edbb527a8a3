// One pipelined connection to PostgreSQL: a statement is sent without waiting for the answers to those before it.

import type pg from "pg";
import { withoutNul } from "../connection.js";

const MAX_PREPARED = 300;
/** A writer that has this many statements unanswered waits, so that a long transaction needs little memory. */
const MAX_UNANSWERED = 200;

type Values = readonly unknown[];

export class Session {
  /**
   * The first error since a statement last succeeded. The server refuses the rest of a failed transaction, and this says
   * why.
   */
  failure: unknown = null;
  readonly #client: pg.Client;
  readonly #translate: (error: unknown) => unknown;
  /** Planning takes the server twice as long as running, so statements are prepared. */
  readonly #names = new Map<string, string>();
  #unanswered = 0;
  #isCorked = false;

  constructor(client: pg.Client, translate: (error: unknown) => unknown) {
    this.#client = client;
    this.#translate = translate;
  }

  readonly query = (text: string, values?: Values): Promise<pg.QueryResult> =>
    new Promise((resolve, reject) =>
      this.#submit(text, values, (result) => (result ? resolve(result) : reject(this.failure))),
    );

  /** For a statement inside a transaction whose answer nobody needs. If it fails, so does the next `query`. */
  readonly send = (text: string, values?: Values): Promise<unknown> | undefined => {
    if (this.#unanswered >= MAX_UNANSWERED) {
      const answered = this.query(text, values);
      answered.catch(() => {});
      return answered;
    }
    this.#submit(text, values, () => {});
  };

  /** COMMIT is answered as a success even if it had to roll back. */
  commit(): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.failure) return reject(this.failure);
      this.#submit("commit", undefined, (result) => (result?.command === "COMMIT" ? resolve() : reject(this.failure)));
    });
  }

  #submit(text: string, values: Values | undefined, answer: (result: pg.QueryResult | null) => void): void {
    if (values?.length && this.#names.size < MAX_PREPARED && !this.#names.has(text))
      this.#names.set(text, `s${this.#names.size}`);
    this.#cork();
    this.#unanswered += 1;
    this.#client.query({ text, name: this.#names.get(text), values: values?.map(withoutNul) }, (error, result) => {
      this.#unanswered -= 1;
      if (error) this.failure ??= this.#translate(error);
      answer(error ? null : result);
      if (!error) this.failure = null;
    });
  }

  /** All that is asked in one turn of the event loop goes out in one packet. */
  #cork(): void {
    if (this.#isCorked) return;
    const { stream } = this.#client.connection;
    this.#isCorked = true;
    stream.cork();
    setImmediate(() => {
      this.#isCorked = false;
      stream.uncork();
    });
  }
}
