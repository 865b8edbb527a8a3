// The operator's side of vendors: inviting them, and deciding on their cards.

import { fail } from "../../base/error.js";
import { readName } from "../../base/names.js";
import { DAY_MS, iso, parseDurationMs } from "../../base/time.js";
import { bindToCustomer } from "../../engine/customer/customers.js";
import { openApplication, vendorAskedIn } from "../../engine/peer/vendors.js";
import { decideApproval } from "../../engine/task/approvals.js";
import { isVendor, listPeers, resolveVendor } from "../../peer/queries.js";
import type { Context } from "../../runtime/context.js";
import { NO_CUSTOMER } from "../../settings/tokens.js";
import type { VendorView } from "../../view/shapes/index.js";
import { viewVendor } from "../../view/vendor.js";
import { flag, limit, text, texts, whole } from "../fields.js";
import { operation } from "../operation.js";
import { mintToken } from "../setup/tokens.js";

const MAX_INVITE_MS = 365 * DAY_MS;

const DECIDING = {
  vendor: text,
  /** The `number` of the proposal as it was shown. The act is refused if the vendor has handed in another since. */
  proposal: flag("--proposal <number>", "vendorProposal", whole(1, 1e9).optional()),
};

function decide(
  context: Context,
  { vendor, proposal, customers = [] }: { vendor: string; proposal?: number; customers?: string[] },
  approved: boolean,
): Promise<VendorView> {
  return context.engine.run(async (unit) => {
    const peer = await resolveVendor(unit.db, vendor);
    const asked = (await openApplication(unit.db, peer.id)) ?? fail("vendor_asks_nothing", { peer: peer.name });
    const { number } = vendorAskedIn(asked);
    if ((proposal ?? number) !== number) fail("vendor_card_changed", { peer: peer.name });
    await decideApproval(unit, asked.id, approved);
    for (const customer of customers) await bindToCustomer(unit, customer, peer);
    return viewVendor(unit.db, await resolveVendor(unit.db, `@${peer.id}`), context);
  });
}

export const vendorOperations = {
  /** A link and a token with which one vendor signs up. They last seven days, or `expires`, such as `2h`. */
  "vendors.invite": operation({
    help: "vendorInvite",
    input: { name: flag("--name <name>", "vendorName"), expires: flag("--expires <duration>", "inviteExpires") },
    passphrase: "vendor invite",
    run: ({ engine }, { name = "", expires = "7d" }) =>
      engine.run(async (unit) => {
        const lifetimeMs = parseDurationMs(expires);
        if (!lifetimeMs || lifetimeMs > MAX_INVITE_MS) fail("duration_invalid", { value: expires });
        const base = (await unit.settings()).url ?? fail("vendors_need_url");
        const expiresAtMs = unit.nowMs + lifetimeMs;
        const invite = { kind: "invite", name: readName(name) ?? "", customerId: NO_CUSTOMER, expiresAtMs } as const;
        const { token, secret } = await mintToken(unit, invite);
        // A fragment reaches no proxy's log.
        const [link, url] = [`${base}/#/sign-up/${secret}`, `${base}/api/v1/admin/vendor`];
        return { id: token.id, link, token: secret, url, expiresAt: iso(expiresAtMs) };
      }),
    output: ({ vendorInvite }) => vendorInvite,
    http: { route: "POST /vendors/invites", id: "inviteVendor", status: 201 },
    cli: {
      usage: "vendor invite",
      examples: ["--name Contoso"],
      show: (invite, screens, wording) =>
        wording.say("vendorInvited", { ...invite, time: screens.localTime(invite.expiresAt) }),
    },
  }),

  "vendors.list": operation({
    help: "vendorList",
    input: { limit },
    run: (context, { limit }) =>
      context.store.read(async (db) =>
        Promise.all(
          (await listPeers(db))
            .filter(isVendor)
            .slice(0, limit)
            .map((peer) => viewVendor(db, peer, context)),
        ),
      ),
    output: ({ page, vendor }) => page(vendor),
    http: {
      route: "GET /vendors",
      id: "listVendors",
      pagedBy: ({ name, agentId }) => `${name.toLowerCase()} ${agentId}`,
    },
    cli: { usage: "vendor list", show: "vendorList" },
  }),

  /** Its card, any card that waits for you, and how its trial went. */
  "vendors.show": operation({
    help: "vendorShow",
    input: { vendor: text },
    args: ["vendor"],
    run: (context, { vendor }) =>
      context.store.read(async (db) => viewVendor(db, await resolveVendor(db, vendor), context)),
    output: ({ vendor }) => vendor,
    http: { route: "GET /vendors/{vendor}", id: "showVendor" },
    cli: { usage: "vendor show <vendor>", examples: ["Scout"], show: "vendorInFull" },
  }),

  /** Takes the card that waits, with its prices. From then on the vendor can be given tasks. */
  "vendors.approve": operation({
    help: "vendorApprove",
    input: { ...DECIDING, customers: flag("--customer <customer>", "vendorCustomer", texts) },
    args: ["vendor"],
    passphrase: "vendor approve",
    run: (context, input) => decide(context, input, true),
    output: ({ vendor }) => vendor,
    http: { route: "POST /vendors/{vendor}/approve", id: "approveVendor" },
    cli: { usage: "vendor approve <vendor>", examples: ["Scout --customer acme"], show: "vendorInFull" },
  }),

  /** Turns down the card that waits. A vendor that has been approved keeps its old one. */
  "vendors.decline": operation({
    help: "vendorDecline",
    input: DECIDING,
    args: ["vendor"],
    run: (context, input) => decide(context, input, false),
    output: ({ vendor }) => vendor,
    http: { route: "POST /vendors/{vendor}/decline", id: "declineVendor" },
    cli: { usage: "vendor decline <vendor>", examples: ["Scout"], show: "vendorInFull" },
  }),
};
