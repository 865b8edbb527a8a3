import type { Json } from "../../src/base/json/json.js";
import { Refusal } from "../lib/api.js";
import { say } from "../lib/words.js";

/** A number beyond this has been rounded by the time it is parsed. */
function exact(_name: string, value: unknown): unknown {
  if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  throw new Refusal({ code: "json_unsafe_number", message: say("numberTooLarge"), remedy: say("numberAsText") });
}

/** A filled-in form. A field that was left empty is undefined. */
export class Filled {
  readonly #data: FormData;

  constructor(form: HTMLFormElement) {
    this.#data = new FormData(form);
  }

  text(name: string): string | undefined {
    const value = this.#data.get(name);
    return typeof value === "string" && value.trim() !== "" ? value : undefined;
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
    const found = await guessText(new Uint8Array(await file.arrayBuffer()));
    if (found) return found.text;
    throw new Refusal({ code: "not_utf8", message: say("notText", { name: file.name }), remedy: say("saveAsUtf8") });
  }

  attachments(name: string): Promise<{ name: string; base64: string }[]> {
    const read = (file: File): Promise<{ name: string; base64: string }> =>
      new Promise((resolve, reject) => {
        const reader = new FileReader();
        reader.onload = () => resolve({ name: file.name, base64: String(reader.result).split("base64,")[1] ?? "" });
        reader.onerror = () => reject(reader.error);
        reader.readAsDataURL(file);
      });
    return Promise.all(this.#files(name).map(read));
  }
}
