// A plan that was shown is started by its text, since a model that was asked again could give another. Its `origin`
// says who made that text. It is sealed, because a template runs with the owner's rights, whoever starts it.

import { sha256 } from "../../base/text.js";
import type { Context } from "../../runtime/context.js";
import type { RunSource } from "../../workflow/types.js";

type Origin = Pick<RunSource, "plannedBy" | "file">;

function nameOf({ customerId }: Context, text: string, request: string | null): string {
  return `plan ${sha256(JSON.stringify([customerId, text, request]))}`;
}

/** Null for a workflow that the caller has given. */
export function sealOrigin(
  context: Context,
  { text, plannedBy, file }: RunSource,
  request: string | null,
): string | null {
  if (plannedBy === "file") return null;
  return context.vault.seal(nameOf(context, text, request), JSON.stringify({ plannedBy, file }));
}

/** Null unless this caller was given it with this text and instruction. */
export function openOrigin(context: Context, sealed: string, text: string, request: string | null): Origin | null {
  try {
    return JSON.parse(context.vault.open(nameOf(context, text, request), sealed));
  } catch {
    return null;
  }
}
