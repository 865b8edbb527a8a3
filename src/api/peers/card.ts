// What this node says about itself: its card, the capabilities and keys on it, and the invites that carry it.

import { fail } from "../../base/error.js";
import { DAY_MS, iso, parseDurationMs } from "../../base/time.js";
import { ownCard, rotateKeys } from "../../engine/peer/card.js";
import { issueInvite } from "../../engine/peer/invites.js";
import { setCapabilities } from "../../engine/setup/setup.js";
import { newKeys } from "../../peer/keys.js";
import type { Capability } from "../../peer/types.js";
import type { Context } from "../../runtime/context.js";
import { readCapabilities } from "../../settings/queries.js";
import { viewCapability } from "../../view/peer.js";
import type { CapabilityView } from "../../view/shapes/index.js";
import { readDocument } from "../document.js";
import { document, flag, text } from "../fields.js";
import { operation, type Show } from "../operation.js";
import { confirmOwner } from "../owner.js";
import { viewStatus } from "../setup/status.js";

const MAX_INVITE_MS = 365 * DAY_MS;

async function capabilities({ store }: Context): Promise<CapabilityView[]> {
  return (await store.read(readCapabilities)).map(viewCapability);
}

const showChanged: Show<CapabilityView[]> = (all, screens, wording) => [
  screens.capabilityList(wording, all),
  wording.say("capabilitiesChanged"),
];

export const cardOperations = {
  /** The card to give to friends, or with the dialect `bossagents` or `a2a` to their callers. It holds no secret. */
  card: operation({
    help: "card",
    input: { dialect: flag("--dialect <dialect>", "cardDialect") },
    run: async ({ store, protocols }, { dialect }) =>
      (await protocols.codec(dialect)).writeCard(await store.read(ownCard)),
    output: ({ jsonObject }) => jsonObject,
    http: { route: "GET /card", id: "showCard", summary: "The card to give to friends or hosts." },
  }),

  /** One line that makes a friend of the first node to add it. It lasts seven days, or `expires`, such as `2h`. */
  invite: operation({
    help: "invite",
    input: { expires: flag("--expires <duration>", "inviteExpires") },
    async run(context, { expires = "7d" }) {
      const lifetimeMs = parseDurationMs(expires);
      if (!lifetimeMs || lifetimeMs > MAX_INVITE_MS) fail("duration_invalid", { value: expires });
      const { writeInvite } = await context.protocols.friendshipOf();
      await confirmOwner(context, "invite");
      return context.engine.run(async (unit) => {
        const invite = await issueInvite(unit, lifetimeMs);
        return { invite: writeInvite(await ownCard(unit.db), invite), expiresAt: iso(invite.expiresAtMs) };
      });
    },
    output: ({ invite }) => invite,
    http: { route: "POST /invites", id: "invite", summary: "Make a one-use invite.", status: 201 },
  }),

  /** Makes new keys. The old one vouches for them, so friends follow by themselves. */
  rotateKeys: operation({
    help: "keyRotate",
    passphrase: "key rotate",
    async run(context) {
      await context.engine.run(rotateKeys, newKeys());
      return { fingerprint: (await viewStatus(context)).fingerprint };
    },
    output: ({ rotatedKeys }) => rotatedKeys,
    http: { route: "POST /card/rotate", id: "rotateKeys" },
    cli: { usage: "key rotate", sends: true, show: (keys, _screens, wording) => wording.say("keysRotated", keys) },
  }),

  /** Declares one kind of task that the node offers to hosts, or a list of them, in place of any with the same id. */
  "capabilities.add": operation({
    help: "capabilityAdd",
    input: { source: document.schema },
    args: ["source"],
    async run(context, { source }) {
      const { readDeclaration } = await import("../../protocol/bossagents/codec/card.js");
      const added = readDeclaration(await readDocument(context, source));
      await confirmOwner(context, "capability add");
      const others = (now: Capability[]): Capability[] => now.filter(({ id }) => !added.some((each) => each.id === id));
      await context.engine.run(setCapabilities, (now) => [...others(now), ...added]);
      return capabilities(context);
    },
    output: ({ capability }) => capability.array(),
    http: { route: "POST /capabilities", id: "addCapabilities", summary: "Declare one capability or several." },
    cli: {
      usage: "capability add <file>",
      examples: ["capability.json"],
      reads: { source: "text" },
      show: showChanged,
    },
  }),

  "capabilities.list": operation({
    help: "capabilityList",
    run: capabilities,
    output: ({ page, capability }) => page(capability),
    http: { route: "GET /capabilities", id: "listCapabilities", pagedBy: (each) => each.capability_id },
    cli: { usage: "capability list", show: "capabilityList" },
  }),

  "capabilities.remove": operation({
    help: "capabilityRemove",
    input: { id: text },
    args: ["id"],
    async run(context, { id }) {
      await context.engine.run(setCapabilities, (now) => {
        const offered = now.map((each) => each.id);
        if (!offered.includes(id)) fail("capability_not_offered", { id, offered: offered.join(", ") || "-" });
        return now.filter((each) => each.id !== id);
      });
      return capabilities(context);
    },
    output: ({ capability }) => capability.array(),
    http: { route: "DELETE /capabilities/{id}", id: "removeCapability" },
    cli: { usage: "capability remove <id>", examples: ["web-search"], show: showChanged },
  }),
};
