// The pool of connections to PostgreSQL.

import pg from "pg";
import { codeOf, fail, messageOf, NodeError, problem } from "../../base/error.js";
import { SECOND_MS } from "../../base/time.js";
import { Session } from "./session.js";

export const SCHEMA = "errandry";

/** Writers take at most eight, and scans three. */
const POOL_SIZE = 14;

/** SQLSTATEs for a failure of the server or of access to it. Any other is our bug. */
const DATABASE_FAILURE = /^(08|28|3D|53|57|58|XX|25P03|25006|42501|55P03)/;

/** Its CHECKs keep every stored integer within what a number holds exactly. */
const NUMBERS = new pg.TypeOverrides();
NUMBERS.setTypeParser(pg.types.builtins.INT8, Number);

/** A connection that is out of the pool until one of these is called. */
export interface Loan {
  session: Session;
  release(isBroken?: boolean): void;
  /** Ends whatever transaction is open, and then gives the connection back. It never fails. */
  rollBack(): Promise<void>;
}

export class Server {
  /** For messages: the URL without its password. */
  readonly name: string;
  readonly pool: pg.Pool;
  /** By `performance.now()`. */
  failedAt = Number.NEGATIVE_INFINITY;
  readonly #config: pg.ClientConfig;
  readonly #sessions = new WeakMap<pg.PoolClient, Session>();

  /**
   * `settings` are set on each connection once it is open. A pooler refuses them among the start-up options or, where it
   * is told to ignore those, drops them silently.
   */
  constructor(url: string, settings: Record<string, string> = {}) {
    const parsed = URL.canParse(url) ? new URL(url) : null;
    if (!parsed || !/^postgres(ql)?:$/.test(parsed.protocol)) fail("database_url_invalid");
    this.name = `${parsed.protocol}//${parsed.host}${parsed.pathname}`;
    this.#config = {
      connectionString: parsed.href,
      application_name: "errandry",
      types: NUMBERS,
      keepAlive: true,
      // The system's own delay is two hours, and a gateway forgets the idle connection that listens long before that.
      keepAliveInitialDelayMillis: 30 * SECOND_MS,
      connectionTimeoutMillis: 10 * SECOND_MS,
      query_timeout: 120 * SECOND_MS,
    };
    const onConnect = (client: pg.ClientBase): Promise<unknown> =>
      client.query("select set_config(key, value, false) from json_each_text($1)", [settings]);
    this.pool = new pg.Pool({ ...this.#config, max: POOL_SIZE, onConnect });
    // A connection that breaks between two queries has nobody to tell. Its next query fails.
    this.pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  }

  /** A connection outside the pool, not yet open. It throws if a certificate file cannot be read. */
  client(): pg.Client {
    return new pg.Client(this.#config);
  }

  /** A failure of the server becomes `store_failed`. */
  readonly translate = (error: unknown): unknown => {
    if (error instanceof NodeError || (error instanceof pg.DatabaseError && !DATABASE_FAILURE.test(codeOf(error))))
      return error;
    this.failedAt = performance.now();
    return new NodeError(problem("store_failed", { path: this.name, detail: messageOf(error) }), { cause: error });
  };

  /** If `work` fails, whatever transaction it left open is rolled back. */
  async use<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const loan = await this.borrow();
    try {
      const value = await work(loan.session);
      loan.release();
      return value;
    } catch (error) {
      if (codeOf(error) === "store_failed") loan.release(true);
      else await loan.rollBack();
      throw error;
    }
  }

  /** For a script of several statements, or a library's own. */
  async execute(text: string, values?: unknown[]): Promise<unknown[]> {
    try {
      return [await this.pool.query(text, values)].flat().flatMap(({ rows }) => rows);
    } catch (error) {
      throw this.translate(error);
    }
  }

  async borrow(): Promise<Loan> {
    let client: pg.PoolClient;
    try {
      // pg reads the URL's certificate files for each new connection, and throws at once if it cannot.
      client = await this.pool.connect();
    } catch (error) {
      throw this.translate(error);
    }
    const session = this.#sessions.get(client) ?? new Session(client, this.translate);
    this.#sessions.set(client, session);
    const release = (isBroken: boolean = false): void => client.release(isBroken);
    const rollBack = (): Promise<void> =>
      session.rollBack().then(
        () => release(),
        () => release(true),
      );
    return { session, release, rollBack };
  }
}
