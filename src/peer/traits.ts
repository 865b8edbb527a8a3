// What a peer's software does. A codec works that out from its card, and the rules never ask which protocol it speaks.

/** Each is a message, or a field, that a peer understands. `followsCards` is taking up a signed change of our card. */
const FIRST_FEATURES = ["followsCards", "cancels", "redoes", "questions", "voidsBills", "takesFiles"] as const;
/**
 * `keepsHistory` is giving its runner the earlier tasks of a conversation. `progress` is taking reports of it.
 * `statements` is comparing the two books, and settling them.
 */
const LATER_FEATURES = ["keepsHistory", "progress", "refunds", "statements"] as const;
export const FEATURES = [...FIRST_FEATURES, ...LATER_FEATURES] as const;
export type Feature = (typeof FEATURES)[number];

/** It answers with a message of its own, by any channel. It bills, and is a friend who is sent our card. */
interface Mailed {
  answers: "mailed";
  /** Null if it would act twice on a repeated message. Every feature relies on repeats being safe. */
  features: readonly Feature[] | null;
}

/**
 * It acknowledges a request in the HTTP response, and posts the outcome to that request's callback. A task has a
 * numbered id, names a capability, costs nothing, and may be dispatched again after a failure.
 */
interface Callback {
  answers: "callback";
}

/** The provider acknowledges a request with an id of its own, and the requester looks the task up by that. */
interface Polled {
  answers: "polled";
  /** `declared` is on its card, and promises to deduplicate as well. `requested` is by one request, for that task. */
  billing: "none" | "requested" | "declared";
  takesFiles: boolean;
  /** One that declares billing says whether it does. Any other is taken at its word when it names a conversation. */
  keepsHistory?: boolean;
}

export type Traits = Mailed | Callback | Polled;

/** `bills`: work with it has a budget and a bill. `deduplicates`: it knows a repeated message, so repeating is safe. */
export function supports(traits: Traits, what: Feature | "bills" | "deduplicates"): boolean {
  switch (traits.answers) {
    case "mailed":
      if (what === "bills") return true;
      return traits.features !== null && (what === "deduplicates" || traits.features.includes(what));
    case "callback":
      return false;
    case "polled":
      if (what === "bills" || what === "voidsBills") return traits.billing !== "none";
      if (what === "deduplicates") return traits.billing === "declared";
      if (what === "keepsHistory") return traits.billing !== "declared" || traits.keepsHistory === true;
      return what === "takesFiles" ? traits.takesFiles : what === "cancels" || what === "questions";
  }
}

/** As a provider, it takes no task in words: each names a capability, and its input is an object. */
export function needsCapability({ answers }: Traits): boolean {
  return answers === "callback";
}

/** The form in which traits are stored and shown. An import keeps a hash of it, so a later flag is there only when set. */
export function toFlags(traits: Traits) {
  const { answers } = traits;
  return {
    deduplicates: supports(traits, "deduplicates"),
    ...(Object.fromEntries(FIRST_FEATURES.map((each) => [each, supports(traits, each)])) as Record<
      (typeof FIRST_FEATURES)[number],
      boolean
    >),
    bills: supports(traits, "bills"),
    befriends: answers === "mailed",
    retries: answers === "callback",
    acknowledges: answers !== "mailed",
    callsBack: answers === "callback",
    needsCapability: needsCapability(traits),
    numbersTasks: answers === "callback",
    isPolled: answers === "polled",
    ...(Object.fromEntries(LATER_FEATURES.flatMap((each) => (supports(traits, each) ? [[each, true]] : []))) as Partial<
      Record<(typeof LATER_FEATURES)[number], boolean>
    >),
  };
}

export type TraitFlags = ReturnType<typeof toFlags>;

export function fromFlags(flags: TraitFlags): Traits {
  const { callsBack, isPolled, deduplicates, bills, takesFiles } = flags;
  if (callsBack) return { answers: "callback" };
  if (!isPolled) return { answers: "mailed", features: deduplicates ? FEATURES.filter((each) => flags[each]) : null };
  if (!deduplicates) return { answers: "polled", billing: bills ? "requested" : "none", takesFiles };
  return { answers: "polled", billing: "declared", takesFiles, keepsHistory: flags.keepsHistory === true };
}
