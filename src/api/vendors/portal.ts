// What a vendor does with its invite, and then with its own token.

import assert from "node:assert";
import { listAudit } from "../../audit/log.js";
import { fail } from "../../base/error.js";
import { isIdTaken, propose, setVendorPaused } from "../../engine/peer/vendors.js";
import { findPeer, isVendor, type VendorPeer } from "../../peer/queries.js";
import type { Context } from "../../runtime/context.js";
import { deleteToken, listTokens, NO_CUSTOMER } from "../../settings/tokens.js";
import type { Db } from "../../store/schema.js";
import { browseTasks } from "../../task/browse.js";
import { STATUSES } from "../../task/task.js";
import { viewOwnTask, viewVendor } from "../../view/vendor.js";
import { PAGING } from "../fields.js";
import { operation } from "../operation.js";
import { Page, pageOf } from "../paging.js";
import { mintToken } from "../setup/tokens.js";
import { APPLICATION, readApplication, toldOfTrial } from "./application.js";

/** Each may have the node fetch a card, and whoever tries many ids could learn which are taken. */
const CARDS_A_MINUTE = 10;
const MAX_TAKEN_IDS = 3;
const SENT = STATUSES.filter((status) => status !== "pending");

async function self(db: Db, { token }: Context): Promise<VendorPeer> {
  const peer = await findPeer(db, "id", token?.vendorId ?? null);
  return isVendor(peer) ? peer : fail("token_refused");
}

async function limitCards(context: Context): Promise<void> {
  const { id, vendorId } = context.token ?? assert.fail("a vendor has a token");
  await (await import("../../channel/http/authenticate.js")).rateLimit(
    context,
    `card ${vendorId ?? id}`,
    CARDS_A_MINUTE,
  );
}

const pausing = (verb: "pause" | "resume", summary: string) =>
  operation({
    internal: true,
    forVendors: "only",
    run: (context) =>
      context.engine.run(async (unit) =>
        viewVendor(unit.db, await setVendorPaused(unit, await self(unit.db, context), verb === "pause"), context),
      ),
    output: ({ vendor }) => vendor,
    http: { route: `POST /vendor/${verb}`, id: `${verb}Vendor`, summary },
  });

export const portalOperations = {
  "vendor.signUp": operation({
    internal: true,
    input: APPLICATION,
    forVendors: "invited",
    // A refusal that is counted must stay, and a repeat finds the invite used.
    effect: "idempotent",
    async run(context, given) {
      const { id: inviteId, name: invitedAs } = context.token ?? assert.fail("an invite is a token");
      await limitCards(context);
      const application = await readApplication(context, given);
      const { id: vendorId, name } = application.card;
      const signedUp = await context.engine.run(async (unit) => {
        if ((await listTokens(unit.db, inviteId, 1, unit.nowMs)).length === 0) fail("token_refused");
        if (await isIdTaken(unit.db, vendorId)) {
          await unit.audit("vendor_refused", { taskId: inviteId, details: { id: vendorId } });
          const refusals = await listAudit(unit.db, { taskId: inviteId }, MAX_TAKEN_IDS);
          if (refusals.length >= MAX_TAKEN_IDS) await deleteToken(unit.db, inviteId);
          return null;
        }
        await deleteToken(unit.db, inviteId);
        const peer = await propose(unit, null, application, invitedAs).catch((error) => toldOfTrial(error, context));
        const { secret } = await mintToken(unit, { name: invitedAs || name, customerId: NO_CUSTOMER, vendorId });
        return { ...(await viewVendor(unit.db, peer, context)), token: secret };
      });
      return signedUp ?? fail("vendor_id_taken");
    },
    output: ({ signedUp }) => signedUp,
    http: {
      route: "POST /vendor",
      id: "signUp",
      summary: "Sign up as a vendor, with an invite as the bearer token. The answer has the vendor's own token, once.",
      status: 201,
    },
  }),

  "vendor.show": operation({
    internal: true,
    forVendors: "only",
    run: (context) => context.store.read(async (db) => viewVendor(db, await self(db, context), context)),
    output: ({ vendor }) => vendor,
    http: { route: "GET /vendor", id: "showOwnVendor", summary: "A vendor's own card, prices, ratings and earnings." },
  }),

  "vendor.tasks": operation({
    internal: true,
    input: PAGING,
    forVendors: "only",
    run: (context, paging) =>
      context.store.scan(async (db) => {
        const { id: peerId } = await self(db, context);
        const { items, next } = await pageOf(
          paging,
          (limit, before) => browseTasks(db, { peerId, role: "requester", statuses: SENT, before }, limit, "brief"),
          ({ seq }) => seq,
          ({ task }) => task,
        );
        const sent = items.filter(({ sentAtMs }) => sentAtMs !== undefined);
        return new Page(await Promise.all(sent.map((task) => viewOwnTask(db, task))), next);
      }),
    output: ({ page, vendorTask }) => page(vendorTask),
    http: {
      route: "GET /vendor/tasks",
      id: "listOwnTasks",
      summary: "The tasks that a vendor has been sent, newest first.",
    },
  }),

  "vendor.propose": operation({
    internal: true,
    input: APPLICATION,
    forVendors: "only",
    async run(context, given) {
      await limitCards(context);
      const application = await readApplication(context, given);
      return context.engine.run(async (unit) => {
        const [known, { card, dialect }] = [await self(unit.db, context), application];
        // An A2A agent's id is our own name for it, which stays when it moves.
        if (dialect !== known.dialect || (!card.binding && card.id !== known.id))
          fail("vendor_id_differs", { id: known.id });
        const proposing = propose(unit, known, { ...application, card: { ...card, id: known.id } });
        return viewVendor(unit.db, await proposing.catch((error) => toldOfTrial(error, context)), context);
      });
    },
    output: ({ vendor }) => vendor,
    http: {
      route: "PUT /vendor/card",
      id: "proposeCard",
      summary: "Propose a new card, which counts once the operator takes it.",
    },
  }),

  "vendor.pause": pausing("pause", "Be given no new tasks."),
  "vendor.resume": pausing("resume", "Be given tasks again."),
};
