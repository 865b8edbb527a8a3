// Several statements in one round trip, as a query that pg can run. pg's own pipeline mode ends each statement with a
// Sync, so that the server answers each in a packet of its own, which costs both sides more than the statement does.

import type pg from "pg";
// @ts-expect-error pg exports this module, and has no types for it.
import utils from "pg/lib/utils";

type Row = Record<string, unknown>;

export interface Result {
  command: string;
  rowCount: number;
  rows: Row[];
}

/** What a connection knows of a statement's text. With an empty name, it is parsed each time. */
export interface Plan {
  name: string;
  text: string;
  isParsed: boolean;
  columns?: { name: string; parse(text: string): unknown }[];
}

export interface Statement {
  plan: Plan;
  values: unknown[];
}

/** If one statement fails, the server skips the rest, and all fail. */
export class Pipeline implements pg.Submittable {
  /** pg wraps it to add its timeout. */
  callback: (error: unknown, results?: Result[]) => void;
  readonly #statements: Statement[];
  readonly #types: pg.CustomTypesConfig;
  readonly #results: Result[] = [];
  readonly #parsing: Plan[] = [];
  #rows: Row[] = [];

  constructor(statements: Statement[], types: pg.CustomTypesConfig, callback: Pipeline["callback"]) {
    this.#statements = statements;
    this.#types = types;
    this.callback = callback;
  }

  submit(connection: pg.Connection): void {
    connection.stream.cork();
    for (const { plan, values } of this.#statements) {
      const { name, text } = plan;
      if (!plan.isParsed) {
        // A pipeline that failed may have got as far as parsing it.
        if (name) connection.close({ type: "S", name }, true);
        connection.parse({ name, text, types: [] }, true);
        plan.isParsed = name !== "";
        this.#parsing.push(plan);
      }
      connection.bind({ statement: name, values: values as string[], valueMapper: utils.prepareValue }, true);
      if (!plan.columns) connection.describe({ type: "P" }, true);
      connection.execute({}, true);
    }
    connection.sync();
    connection.stream.uncork();
  }

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    this.#plan().columns = fields.map(({ name, dataTypeID }) => ({
      name,
      parse: this.#types.getTypeParser(dataTypeID),
    }));
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    const row: Row = {};
    this.#plan().columns?.forEach(({ name, parse }, index) => {
      const text = fields[index] ?? null;
      row[name] = text === null ? null : parse(text);
    });
    this.#rows.push(row);
  }

  /** `text` is such as "INSERT 0 1". */
  handleCommandComplete({ text }: { text: string }): void {
    const words = text.split(" ");
    this.#plan().columns ??= [];
    this.#results.push({ command: words[0] ?? "", rowCount: Number(words.at(-1)) || 0, rows: this.#rows });
    this.#rows = [];
  }

  handleReadyForQuery(): void {
    this.callback(null, this.#results);
  }

  handleError(error: unknown): void {
    for (const plan of this.#parsing) plan.isParsed = false;
    this.callback(error);
  }

  #plan(): Plan {
    return (this.#statements[this.#results.length] as Statement).plan;
  }
}
