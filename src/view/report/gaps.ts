// What is missing from a report, in sentences.

import { problem, type Wording } from "../../base/error.js";
import { type Blanks, fill } from "../../catalogue/phrase.js";
import { reportWords } from "../../catalogue/report.js";
import { currentTries } from "../../workflow/rules.js";
import type { Run, StepState } from "../../workflow/types.js";
import { langFor, type Reader, wordsFor } from "../reader.js";

/** An agent's own words, and any blank of ours but a figure, may give away its name or its address. */
function namesNobody(wording: Wording): boolean {
  if (typeof wording === "string" || wording.within) return false;
  return Object.values(wording.blanks).every((blank) => /^\d+$/.test(String(blank)));
}

export class Gaps {
  readonly #run: Run;
  readonly #reader: Reader;
  readonly #namesVendors: boolean;
  readonly #labels = new Map<string, string>();
  readonly #withheld = new Set<string>();

  constructor(run: Run, reader: Reader, namesVendors: boolean) {
    this.#run = run;
    this.#reader = reader;
    this.#namesVendors = namesVendors;
  }

  /** Its sentences then call it by its list and its name. */
  nameItem({ id, itemOf }: StepState, name: string): void {
    this.#labels.set(id, this.#say("withDetail", { name: itemOf?.listId ?? id, detail: name }));
  }

  /** No later sentence names these, which are questions to the owner. Gives the one that stands for any that are needed. */
  withhold(states: StepState[]): string | null {
    for (const { id } of states) this.#withheld.add(id);
    const isNeeded = ({ itemOf, optional, status }: StepState): boolean =>
      !itemOf && !optional && status !== "completed";
    return states.some(isNeeded) ? this.#say("gapWithheld", {}) : null;
  }

  /** Why a step or an item has no output, or null. One that was skipped was never meant to have any. */
  of(state: StepState, hasOutput: boolean): string | null {
    const { id, status, error, question, tally } = state;
    if (status === "skipped") return null;
    if (this.#run.bodiesDroppedAtMs !== null || (status === "completed" && !hasOutput))
      return wordsFor(this.#reader, problem("body_dropped"));
    if (status === "completed") return null;
    const step = this.#labelOf(id);
    if (!error) {
      const isOpen = this.#run.status === "running";
      return this.#say(status === "cancelled" ? "gapCancelled" : isOpen ? "gapOpen" : "gapNotRun", { step });
    }
    const agent = currentTries(state).at(-1)?.peerName;
    const reason = this.#namesVendors || namesNobody(error.message) ? wordsFor(this.#reader, error.message) : "";
    if (agent && this.#namesVendors) return this.#say("gapFailed", { step, agent, reason });
    return this.#say(agent || question || tally ? "gapNoResult" : "gapUnsent", { step, reason });
  }

  /** What a step, or any of its items, had to do without. */
  without(step: StepState, items: StepState[]): string | null {
    const ids = new Set([step, ...items].flatMap(({ without }) => without));
    const others = [...ids]
      .filter((id) => !this.#withheld.has(id))
      .map((id) => this.#labelOf(id))
      .join(", ");
    return others ? this.#say("gapWithout", { step: step.id, others }) : null;
  }

  #labelOf(id: string): string {
    return this.#labels.get(id) ?? id;
  }

  #say(key: keyof typeof reportWords, blanks: Blanks): string {
    return fill(reportWords[key], langFor(this.#reader), blanks).trimEnd();
  }
}
