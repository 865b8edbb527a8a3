// Reads one step of a workflow file.

import { type Problem, problem } from "../base/error.js";
import { asText, type Json } from "../base/json/json.js";
import { parseDurationMs, SECOND_MS } from "../base/time.js";
import { readCondition } from "./condition.js";
import { mapTexts, nameOf, soleReference, type splitText, valueAt, variablesIn, written } from "./references.js";
import { choiceIn, placeOf, RUN_FILES, stepsUsedBy } from "./rules.js";
import { listOf, type StepEntry } from "./shape.js";
import { located, refuseAt, type Source } from "./source.js";
import type { Ask, List, Parameters, Path, QuestionSpec, Slot, StepSpec } from "./types.js";

/** How the texts of a file's steps are read. */
export interface Reading {
  source: Source;
  /** What a step's text comes to. */
  split(text: string, path: Path, stepId: string): ReturnType<typeof splitText>;
  parameters: Parameters;
  /** False while a template is checked, whose parameters are yet to come. */
  isBound: boolean;
}

type Field = keyof StepEntry;

/** By field: the one that it means nothing without. */
const NEEDED: [Field, Field][] = [
  ["concurrency", "forEach"],
  ["tolerate", "forEach"],
  ["choices", "ask"],
  ["default", "ask"],
  ["default", "timeout"],
];
const OF_A_QUESTION: Field[] = [
  "id",
  "ask",
  "to",
  "title",
  "choices",
  "default",
  "timeout",
  "optional",
  "needs",
  "if",
  "forEach",
  "concurrency",
  "tolerate",
];

class StepReader {
  readonly #reading: Reading;
  readonly #entry: StepEntry;
  readonly #path: Path;

  constructor(reading: Reading, entry: StepEntry, path: Path) {
    this.#reading = reading;
    this.#entry = entry;
    this.#path = path;
  }

  read(): StepSpec {
    const entry = this.#entry;
    const { id, capability = null, title = "", requirements = [], maxRetries, retryDelay } = entry;
    this.#checkFields();
    const description = entry.ask ?? entry.description ?? "";
    const { filled, slots } = this.#withSlots({
      title,
      description,
      requirements,
      input: (entry.input ?? null) as Json,
    });
    const filesFrom = [...new Set(listOf(entry.filesFrom))];
    const spec: StepSpec = {
      id,
      slots,
      ask: {
        ...(filled as Omit<Ask, "outputFormat">),
        outputFormat: entry.outputFormat ?? (capability ? "json" : "text"),
      },
      needs: [],
      ways: entry.ask === undefined ? this.#ways() : [],
      optional: entry.optional ?? false,
      confirm: entry.confirm ?? false,
      review: entry.review ?? false,
      ...(entry.allowSubtasks && { allowsSubtasks: true }),
      priority: entry.priority ?? "normal",
      budget: entry.budget ?? null,
      retry: {
        ...(maxRetries !== undefined && { maxRetries }),
        ...(retryDelay !== undefined && { delayMs: Math.round(retryDelay * SECOND_MS) }),
      },
      timeoutMs: parseDurationMs(entry.timeout ?? ""),
      ...(entry.forEach !== undefined && { list: this.#list(entry.forEach as Json) }),
      ...(entry.if !== undefined && { condition: this.#condition(String(entry.if)) }),
      ...(entry.ask !== undefined && { question: this.#question() }),
      ...(filesFrom.length > 0 && { filesFrom }),
    };
    this.#checkItems(spec);
    const named = [...listOf(entry.needs), ...stepsUsedBy(spec), ...filesFrom.filter((from) => from !== RUN_FILES)];
    return { ...spec, needs: [...new Set(named)] };
  }

  #refuse(at: Path, what: Problem): never {
    return refuseAt(this.#reading.source, [...this.#path, ...placeOf(at, this.#entry.ask !== undefined)], what);
  }

  #split(text: string, at: Path): ReturnType<typeof splitText> {
    const { source, split } = this.#reading;
    const place = [...this.#path, ...placeOf(at, this.#entry.ask !== undefined)];
    return located(source, place, () => split(text, at, this.#entry.id));
  }

  #checkFields(): void {
    const entry = this.#entry;
    for (const [field, other] of NEEDED) {
      if (entry[field] !== undefined && entry[other] === undefined)
        this.#refuse([field], problem("workflow_field_alone", { field, other }));
    }
    const stray = (Object.keys(entry) as Field[]).find(
      (field) => entry[field] !== undefined && !OF_A_QUESTION.includes(field),
    );
    if (entry.ask !== undefined && stray)
      refuseAt(this.#reading.source, [...this.#path, stray], problem("question_field_stray", { field: stray }));
  }

  /** A text that may hold parameters, and nothing that is known only later. */
  #fixed(text: string, field: string): string {
    const read = this.#split(text, [field]);
    if (!("value" in read)) this.#refuse([field], problem("reference_misplaced"));
    return read.value === null ? this.#refuse([field], problem("field_missing", { field })) : asText(read.value);
  }

  /** Fills in the parameters. Under `input` and `forEach`, one that is a whole value keeps its type. */
  #withSlots(fields: Json): { filled: Json | undefined; slots: Slot[] } {
    const slots: Slot[] = [];
    const filled = mapTexts(fields, (text, at) => {
      const read = this.#split(text, at);
      if (!("value" in read)) {
        slots.push({ path: at, ...read });
        return written(read.parts);
      }
      if (at[0] !== "input" && at[0] !== "forEach") return asText(read.value ?? "");
      // A parameter whose default is null, and which was not given, leaves its field out.
      return read.value === null && at.length > 1 && !/^\d+$/.test(at.at(-1) ?? "") ? undefined : read.value;
    });
    return { filled, slots };
  }

  #ways(): StepSpec["ways"] {
    const { to, capability = null, fallback } = this.#entry;
    const peer = (given: string | undefined, field: string): string | null =>
      given === undefined ? null : this.#fixed(given, field);
    const fallbacks = listOf(fallback).map((way) =>
      typeof way === "string"
        ? { to: peer(way, "fallback"), capability }
        : { to: peer(way.to, "fallback"), capability: way.capability ?? capability },
    );
    return [{ to: peer(to, "to"), capability }, ...fallbacks];
  }

  #list(forEach: Json): List {
    const { concurrency = null, tolerate = 0 } = this.#entry;
    const { filled, slots } = this.#withSlots({ forEach });
    const items = valueAt(filled, ["forEach"]) ?? [];
    const [own] = variablesIn(slots).filter(({ variable }) => variable !== "run");
    if (own) this.#refuse(["forEach"], problem("item_outside_list", { name: nameOf(own) }));
    const sole = slots[0]?.path.length === 1 && soleReference(slots[0]);
    const isToCome = (sole && "stepId" in sole) || (!this.#reading.isBound && String(forEach).includes("${params."));
    if (!Array.isArray(items) && !isToCome) this.#refuse(["forEach"], problem("list_invalid"));
    return { items, slots, concurrency, tolerate };
  }

  #condition(expression: string): StepSpec["condition"] {
    const { source, parameters } = this.#reading;
    return located(source, [...this.#path, "if"], () =>
      readCondition(expression, parameters, this.#entry.forEach !== undefined),
    );
  }

  #question(): QuestionSpec {
    const { to: whom, choices: listed = [], default: usual } = this.#entry;
    const named = whom === undefined ? null : this.#fixed(whom, "to");
    const to = named === null || !this.#reading.isBound ? null : choiceIn(["owner", "customer"] as const, named);
    if (to === undefined) this.#refuse(["to"], problem("question_to_invalid"));
    const choices = listed.map((choice) => this.#fixed(choice, "choices"));
    if (usual === undefined) return { to, choices, default: null };
    const given = this.#fixed(usual, "default");
    const answer = choices.length > 0 && this.#reading.isBound ? choiceIn(choices, given) : given;
    if (answer === undefined)
      this.#refuse(["default"], problem("answer_not_a_choice", { choices: choices.join(", ") }));
    return { to, choices, default: answer };
  }

  /** Where the list is in the file, each of its items must have the fields that the step uses. */
  #checkItems({ list, slots }: StepSpec): void {
    const items = list?.slots.length === 0 && Array.isArray(list.items) && this.#reading.isBound ? list.items : [];
    for (const slot of slots) {
      for (const used of variablesIn([slot]).filter(({ variable }) => variable !== "run")) {
        const name = nameOf(used);
        if (!list) this.#refuse(slot.path, problem("item_outside_list", { name }));
        const index = items.findIndex((item) => valueAt(item, used.fields) === undefined);
        if (index >= 0) this.#refuse(slot.path, problem("item_field_missing", { name, index }));
      }
    }
  }
}

export function readStep(reading: Reading, entry: StepEntry, path: Path): StepSpec {
  return new StepReader(reading, entry, path).read();
}
