import { SECOND_MS } from "../time.js";

/** Answers as `dns.resolve` does. */
export type Resolver = (name: string, type: string) => Promise<unknown>;

/** RFC 6761: no server is asked about these. */
const RESERVED = /(^|\.)(test|invalid|localhost|example)\.?$/i;

export const systemResolver: Resolver = async (name, type) => {
  if (RESERVED.test(name)) throw Object.assign(new Error(`${name} is a reserved name`), { code: "ENOTFOUND" });
  const dns = await import("node:dns/promises");
  return new dns.Resolver({ timeout: 3 * SECOND_MS, tries: 2 }).resolve(name, type);
};
