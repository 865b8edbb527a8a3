// Keeps long integers exact in JSON that must pass through JSON.parse, which rounds them and has no limits. The values
// are counted first, and such numbers travel as marked strings, to come out as they were written.

import { randomUUID } from "node:crypto";
import { createScanner } from "jsonc-parser";
import { fail } from "../error.js";
import { isExact, maxValuesOf } from "./json.js";

const OPENS_VALUE = /[[{"tfn\d-]/;

export class Verbatim {
  /** No peer can write a string that passes for one of ours. */
  readonly #mark = randomUUID();
  readonly #maxValues: number;

  constructor(maxMessageBytes: number) {
    this.#maxValues = maxValuesOf({ maxMessageBytes });
  }

  /** The text to give to JSON.parse. */
  shield(text: string): string {
    const scanner = createScanner(text, true);
    const pieces: string[] = [];
    let [copied, values] = [0, 0];
    while (scanner.getPosition() < text.length) {
      scanner.scan();
      const [start, written] = [scanner.getTokenOffset(), scanner.getTokenValue()];
      const first = text.charAt(start);
      // The string before a colon was a key.
      if (first === ":") values -= 1;
      else if (OPENS_VALUE.test(first) && ++values > this.#maxValues)
        fail("json_too_many_values", { limit: this.#maxValues });
      if (!/[\d-]/.test(first) || isExact(Number(written), written)) continue;
      pieces.push(text.slice(copied, start), `"${this.#mark}${written}"`);
      copied = scanner.getPosition();
    }
    return pieces.join("") + text.slice(copied);
  }

  /** Serialises a value that came from shielded text, with its numbers restored. */
  write(value: object): string {
    return JSON.stringify(value).replace(new RegExp(`"${this.#mark}([^"]*)"`, "g"), "$1");
  }
}
