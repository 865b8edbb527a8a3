// With a passphrase set, some acts are the owner's alone. An agent that has a shell can run any command, but cannot type this.

import { codeOf, fail } from "../base/error.js";
import type { UnitOfWork } from "../engine/unit.js";
import type { Context } from "../runtime/context.js";
import { hashPassphrase, isPassphrase, passphraseHash } from "../settings/passphrase.js";
import type { Db } from "../store/schema.js";

const MIN_LENGTH = 8;

async function isConfirmed(db: Db, { owner }: Context): Promise<boolean> {
  const stored = await passphraseHash.read(db);
  return stored === null || stored.hash === owner.proven;
}

/** Returns if there is no passphrase, or it has been given. `act` is the command's name, for the error and the log. */
export async function confirmOwner(context: Context, act: string): Promise<void> {
  const { store, engine, owner } = context;
  const stored = await store.read(passphraseHash.read);
  if (stored === null || stored.hash === owner.proven) return;
  const given = await owner.ask();
  if (given && (await isPassphrase(given, stored))) {
    owner.proven = stored.hash;
    return;
  }
  await engine.run((unit) => unit.audit(given ? "passphrase_wrong" : "passphrase_missing", { details: { act } }));
  fail(given ? "passphrase_wrong" : "passphrase_needed", { act });
}

/**
 * For an event that may or may not turn out to need the owner. Its handler calls `needsOwner` if so, which undoes it.
 * The owner is then asked, outside any transaction, and it runs again.
 */
export async function runAsOwner<T>(
  context: Context,
  act: string,
  handler: (unit: UnitOfWork, needsOwner: () => Promise<void>) => Promise<T>,
): Promise<T> {
  const run = (): Promise<T> =>
    context.engine.run((unit) =>
      handler(unit, async () => void ((await isConfirmed(unit.db, context)) || fail("passphrase_needed", { act }))),
    );
  return run().catch((error: unknown) =>
    codeOf(error) === "passphrase_needed" ? confirmOwner(context, act).then(run) : Promise.reject(error),
  );
}

/** Null removes it. */
export async function changePassphrase(context: Context, passphrase: string | null): Promise<void> {
  if (passphrase !== null && ([...passphrase.trim()].length < MIN_LENGTH || /[\r\n]/.test(passphrase)))
    fail("passphrase_short", { length: MIN_LENGTH });
  const hashed = passphrase === null ? null : await hashPassphrase(passphrase);
  await context.engine.run(async (unit) => {
    await passphraseHash.write(unit.db, hashed);
    await unit.audit(hashed ? "passphrase_set" : "passphrase_removed");
  });
  // The admin API remembers an owner by the passphrase that was sent, and the old one must not stand for the new.
  if (!context.isRemote) context.owner.proven = hashed?.hash ?? null;
}
