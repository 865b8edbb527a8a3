// Secrets at rest: AES-256-GCM under the master key, which alone lives outside the database.

import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { codeOf, fail, NodeError, type Problem } from "../base/error.js";
import { prepared } from "./prepared.js";
import type { Db } from "./schema.js";

const IV_BYTES = 12;
const TAG_BYTES = 16;
const MIN_MASTER_KEY_LENGTH = 32;
const PAGE = 200;

export type SecretName =
  | "signingKey"
  | "sealingKeys"
  | "mailSecrets"
  | "webhook"
  | `${"credential" | "cardKey" | "clientSecret" | "proposal" | "callback" | "pushes" | "channel" | "bot" | "invite" | "modelKey" | "plannerKey" | "webhook"}:${string}`;

const select = prepared((db, { name }: { name: string }) =>
  db.selectFrom("secrets").select("sealed").where("name", "=", name),
);

export class Vault {
  readonly keyPath: string;
  readonly #readsVariable: boolean;
  #key: Buffer | null = null;

  constructor(keyPath: string, readsVariable: boolean = true) {
    this.keyPath = keyPath;
    this.#readsVariable = readsVariable;
  }

  /** Makes the key file of a new node, unless the environment or an existing file gives the key. */
  createKey(): void {
    if (process.env.ERRANDRY_MASTER_KEY) return;
    const key = `${randomBytes(32).toString("base64url")}\n`;
    try {
      writeFileSync(this.keyPath, key, { mode: 0o600, flag: "wx", flush: true });
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
  }

  async read(db: Db, name: SecretName): Promise<string | null> {
    const [row] = await select(db, { name });
    return row ? this.open(name, row.sealed) : null;
  }

  /** Opens every secret, and gives their number. */
  async checkSecrets(db: Db): Promise<number> {
    // If this one opens, the key is right, and any other that does not is damaged.
    if ((await this.read(db, "signingKey")) === null) fail("secret_damaged", { name: "signingKey" });
    for (let [after, count] = ["", 0]; ; ) {
      const page = db.selectFrom("secrets").selectAll().where("name", ">", after).orderBy("name").limit(PAGE);
      const rows = await page.execute();
      for (const { name, sealed } of rows) {
        if (this.#unseal(name, sealed) === null) fail("secret_damaged", { name });
        [after, count] = [name, count + 1];
      }
      if (rows.length < PAGE) return count;
    }
  }

  /** Why a process that started now could not decrypt the signing key, or any of the secrets. Null if it could. */
  async problem(db: Db, reach: "signingKey" | "all"): Promise<Problem | null> {
    const fresh = new Vault(this.keyPath, this.#readsVariable);
    try {
      await (reach === "all" ? fresh.checkSecrets(db) : fresh.read(db, reach));
      return null;
    } catch (error) {
      if (error instanceof NodeError && error.code !== "store_failed") return error.problem;
      throw error;
    }
  }

  /** Encrypts a secret. The name is authenticated with it, so it opens only under the same name. */
  seal(name: string, secret: string): string {
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.#masterKey(), iv).setAAD(Buffer.from(name));
    return Buffer.concat([iv, cipher.update(secret), cipher.final(), cipher.getAuthTag()]).toString("base64");
  }

  open(name: string, text: string): string {
    return this.#unseal(name, text) ?? fail("master_key_wrong", { path: this.keyPath });
  }

  /** Stores a secret, or removes it when `secret` is null. */
  async write(tx: Db, name: SecretName, secret: string | null): Promise<void> {
    // Under a wrong master key this fails, where writing would leave the node's secrets under two keys.
    await this.read(tx, "signingKey");
    await tx.deleteFrom("secrets").where("name", "=", name).execute();
    if (secret === null) return;
    await tx
      .insertInto("secrets")
      .values({ name, sealed: this.seal(name, secret) })
      .execute();
  }

  /** A secret that is never stored, because the same label always gives it again. */
  async derive(db: Db, label: string): Promise<string> {
    await this.read(db, "signingKey");
    const key = Buffer.from(hkdfSync("sha256", this.#masterKey(), "", "errandry derived secrets", 32));
    return createHmac("sha256", key).update(label).digest("base64url");
  }

  #unseal(name: string, text: string): string | null {
    const [key, sealed] = [this.#masterKey(), Buffer.from(text, "base64")];
    try {
      const decipher = createDecipheriv("aes-256-gcm", key, sealed.subarray(0, IV_BYTES));
      decipher.setAAD(Buffer.from(name)).setAuthTag(sealed.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(sealed.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    } catch {
      return null;
    }
  }

  #masterKey(): Buffer {
    this.#key ??= Buffer.from(hkdfSync("sha256", this.#masterKeyText(), "", "errandry secrets", 32));
    return this.#key;
  }

  #masterKeyText(): string {
    let text = this.#readsVariable ? process.env.ERRANDRY_MASTER_KEY : undefined;
    try {
      text ||= readFileSync(this.keyPath, "utf8");
    } catch {
      fail("master_key_missing", { path: this.keyPath });
    }
    if (text.trim().length < MIN_MASTER_KEY_LENGTH) fail("master_key_short", { length: MIN_MASTER_KEY_LENGTH });
    return text.trim();
  }
}
