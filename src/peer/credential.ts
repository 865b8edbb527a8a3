// The key that a peer issued to us. `env:NAME` stands for a variable of the process that sends.

import { fail } from "../base/error.js";

const HEADER_SAFE = /^[\x20-\x7e]*$/;
/** A card is someone else's writing, and whatever it names is sent to that someone's URL. */
const OUR_SECRETS = /^ERRANDRY_(MASTER_KEY|DATABASE_URL)$/i;

export function variableOf(credential: string): string | null {
  return credential.startsWith("env:") ? credential.slice("env:".length) : null;
}

/** An error never repeats the key. */
export function checkCredential(credential: string, field: string): string {
  const name = variableOf(credential);
  const fits = name === null ? HEADER_SAFE.test(credential) : /^[A-Za-z_]\w*$/.test(name) && !OUR_SECRETS.test(name);
  return fits ? credential.trim() : fail("credential_invalid", { field });
}

export function resolveCredential(credential: string, env: NodeJS.ProcessEnv): string {
  const name = variableOf(credential);
  if (name === null) return credential;
  const key = env[name]?.trim();
  return key && HEADER_SAFE.test(key) ? key : fail("credential_unset", { name });
}
