// Choosing a program or naming a path is a shell on the node's machine. A token does not give that, so the caller must
// show something that only the machine's own user can have come by.
//
// - The passphrase, if there is one. Setting it is itself such an act, so no token's holder can have chosen it.
// - Otherwise, a browser that has lately signed in with a link. Links are printed on the machine, and no route makes one.

import { fail } from "../../base/error.js";
import { DAY_MS } from "../../base/time.js";
import type { Context } from "../../runtime/context.js";
import { passphraseHash } from "../../settings/passphrase.js";
import type { MachineView } from "../../view/shapes/index.js";
import { confirmOwner } from "../owner.js";

/** A session lasts a month in a browser's storage, which is too long to keep a shell there. */
const LINK_PROVES_MS = DAY_MS;

/** What this caller has, or must give. Null if nothing will do. */
export async function proofFor({ store, world, token }: Context): Promise<MachineView["proof"]> {
  if (!token || token.readOnly || token.customerId !== null) return null;
  if (await store.read(passphraseHash.read)) return "passphrase";
  const beganWithLink = token.kind === "session" && token.parentId === null;
  return beganWithLink && world.nowMs() < token.createdAtMs + LINK_PROVES_MS ? "link" : null;
}

/** Returns if the caller is on the machine, or has proof. `act` is the command's name, for the log. */
export async function confirmMachine(context: Context, act: string): Promise<void> {
  if (!context.isRemote) return;
  const proof = await proofFor(context);
  if (proof === "passphrase") await confirmOwner(context, act);
  // `confirmOwner` also returns if the passphrase has been removed meanwhile.
  const isProven =
    proof === "link" ||
    (proof === "passphrase" && (await context.store.read(passphraseHash.read))?.hash === context.owner.proven);
  await context.engine.run((unit) =>
    unit.audit(isProven ? "machine_allowed" : "machine_refused", { details: { act, ...(isProven && { proof }) } }),
  );
  if (!isProven) fail("machine_proof_needed");
}
