// One connection to PostgreSQL. All the statements that are waiting when it is free go in one round trip.

import type pg from "pg";
import { withoutNul } from "../connection.js";
import { Pipeline, type Plan, type Result, type Statement } from "./pipeline.js";

const MAX_PREPARED = 300;
/** A writer that has this many statements unsent waits, so that a long transaction needs little memory. */
const MAX_WAITING = 500;

type Values = readonly unknown[];

interface Waiting extends Statement {
  answer?(result: Result | undefined): void;
}

export class Session {
  /**
   * The first error since a statement last succeeded. The server refuses the rest of a failed transaction, and this says
   * why.
   */
  failure: unknown = null;
  readonly #client: pg.ClientBase;
  readonly #translate: (error: unknown) => unknown;
  /** Planning takes the server twice as long as running, so statements are prepared. */
  readonly #plans = new Map<string, Plan>();
  #waiting: Waiting[] = [];
  #isBusy = false;

  constructor(client: pg.ClientBase, translate: (error: unknown) => unknown) {
    this.#client = client;
    this.#translate = translate;
  }

  /** `text` is a single statement. */
  readonly query = (text: string, values?: Values): Promise<Result> =>
    new Promise((resolve, reject) => {
      this.#add(text, values, (result) => (result ? resolve(result) : reject(this.failure)));
    });

  /** For a statement inside a transaction whose answer nobody needs. It goes with the next `query`, and fails with it. */
  readonly send = (text: string, values?: Values): Promise<unknown> | undefined => {
    if (this.#waiting.length < MAX_WAITING) return void this.#add(text, values);
    const answered = this.query(text, values);
    answered.catch(() => {});
    return answered;
  };

  async commit(): Promise<void> {
    const { failure } = this;
    // After an error that someone caught, COMMIT succeeds and rolls back.
    if ((await this.query("commit")).command !== "COMMIT") throw failure ?? new Error("the transaction had failed");
  }

  /** What has not been sent need not be undone. */
  async rollBack(): Promise<void> {
    this.#waiting = this.#waiting.filter(({ answer }) => answer);
    await this.query("rollback");
  }

  #add(text: string, values: Values = [], answer?: Waiting["answer"]): void {
    let plan = this.#plans.get(text);
    if (!plan) {
      const isKept = values.length > 0 && this.#plans.size < MAX_PREPARED;
      plan = { name: isKept ? `s${this.#plans.size}` : "", text, isParsed: false };
      if (isKept) this.#plans.set(text, plan);
    }
    this.#waiting.push({ plan, values: values.map(withoutNul), answer });
    if (answer) this.#sendSoon();
  }

  /** It waits for the end of this turn of the event loop, by when each user of the connection has asked its next. */
  #sendSoon(): void {
    if (this.#isBusy) return;
    this.#isBusy = true;
    setImmediate(() => {
      const sent = this.#waiting;
      this.#waiting = [];
      const answer = (error: unknown, results?: Result[]): void => {
        this.failure = error ? (this.failure ?? this.#translate(error)) : null;
        this.#isBusy = false;
        for (const [index, statement] of sent.entries()) statement.answer?.(results?.[index]);
        if (this.#waiting.some((statement) => statement.answer)) this.#sendSoon();
      };
      this.#client.query(new Pipeline(sent, this.#client, answer));
    });
  }
}
