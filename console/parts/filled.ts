import type { Json } from "../../src/base/json/json.js";
import { Refusal } from "../lib/api.js";
import { say } from "../lib/words.js";

/** A number beyond this has been rounded by the time it is parsed. */
function exact(_name: string, value: unknown): unknown {
  if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  throw new Refusal({ code: "json_unsafe_number", message: say("numberTooLarge"), remedy: say("numberAsText") });
}

const OF_A_DOCUMENT = /^(json|field|card|registry|source|workflow|receipt)_/;

/** Empties a file's field, as if its reader had. */
export function unchoose(input: HTMLInputElement): void {
  input.value = "";
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

/** A filled-in form. A field that was left empty is undefined. */
export class Filled {
  readonly #form: HTMLFormElement;
  readonly #data: FormData;
  #documentName: string | undefined;

  constructor(form: HTMLFormElement) {
    this.#form = form;
    this.#data = new FormData(form);
  }

  text(name: string): string | undefined {
    const value = this.#data.get(name);
    return typeof value === "string" && value.trim() !== "" ? value : undefined;
  }

  /** Those that are not blank. */
  lines(name: string): string[] {
    return (this.text(name) ?? "")
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  }

  /** The chosen file's. */
  fileName(name: string): string | undefined {
    return this.#files(name)[0]?.name;
  }

  /** A refusal of what was read from a file says which file that was. */
  naming(error: unknown): unknown {
    const name = this.#documentName;
    if (!name || !(error instanceof Refusal) || !OF_A_DOCUMENT.test(error.code) || error.message.includes(name))
      return error;
    const { code, message, remedy, place } = error;
    return new Refusal({ code, remedy, place, message: say("inFile", { name }) + message });
  }

  /** A browser reads a file only as it was when it was chosen. The choice is undone, so that it can be made again. */
  #unreadable(name: string, file: File): Refusal {
    const input = this.#form.elements.namedItem(name);
    if (input instanceof HTMLInputElement) {
      unchoose(input);
      input.closest("details")?.setAttribute("open", "");
      input.focus();
    }
    return new Refusal({
      code: "file_unreadable",
      message: say("fileChanged", { name: file.name }),
      remedy: say("chooseAgain"),
    });
  }

  flag(name: string): boolean {
    return this.#data.has(name);
  }

  json(name: string): Json | undefined {
    const text = this.text(name);
    try {
      return text && JSON.parse(text, exact);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      throw new Refusal({ code: "json_malformed", message: say("notJson"), remedy: (error as Error).message });
    }
  }

  #files(name: string): File[] {
    return this.#data.getAll(name).filter((each): each is File => each instanceof File && each.name !== "");
  }

  /** The chosen file's text, decoded as the command line does it. */
  async fileText(name: string): Promise<string | undefined> {
    const [file] = this.#files(name);
    if (!file) return undefined;
    const { guessText } = await import("../../src/base/encoding.js");
    const bytes = await file.arrayBuffer().catch(() => Promise.reject(this.#unreadable(name, file)));
    const found = await guessText(new Uint8Array(bytes));
    this.#documentName = file.name;
    if (found) return found.text;
    throw new Refusal({ code: "not_utf8", message: say("notText", { name: file.name }), remedy: say("saveAsUtf8") });
  }

  attachments(name: string): Promise<{ name: string; base64: string }[]> {
    const read = (file: File): Promise<{ name: string; base64: string }> =>
      new Promise((resolve, reject) => {
        const reader = new FileReader();
        reader.onload = () => resolve({ name: file.name, base64: String(reader.result).split("base64,")[1] ?? "" });
        reader.onerror = () => reject(this.#unreadable(name, file));
        reader.readAsDataURL(file);
      });
    return Promise.all(this.#files(name).map(read));
  }
}
