// Tokens for the admin API, and links to the console.

import { randomBytes } from "node:crypto";
import { only } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { checkId, readName } from "../../base/names.js";
import { HOUR_MS, iso, isoOrNull } from "../../base/time.js";
import { checkCustomer } from "../../customer/queries.js";
import type { AuditFields, UnitOfWork } from "../../engine/unit.js";
import { resolveVendor } from "../../peer/queries.js";
import { isServed } from "../../runtime/jobs/handlers.js";
import { servedAt } from "../../settings/queries.js";
import { addToken, deleteToken, listTokens, NO_CUSTOMER, type Token } from "../../settings/tokens.js";
import type { TokenView } from "../../view/shapes/index.js";
import { flag, limit, optionalText, text, yesOrNo } from "../fields.js";
import { operation } from "../operation.js";

const PREFIX = "ert_";
export const SESSION_PREFIX = "ers_";
const LINK_MS = HOUR_MS;

export function viewToken({ parentId: _parent, createdAtMs, expiresAtMs, ...shown }: Token): TokenView {
  return {
    ...shown,
    customerId: shown.customerId || null,
    createdAt: iso(createdAtMs),
    expiresAt: isoOrNull(expiresAtMs),
  };
}

const holderOf = ({ customerId, vendorId }: Token): AuditFields => ({
  customerId: customerId || null,
  agentId: vendorId,
});

/** @internal */
export async function mintToken(unit: UnitOfWork, fields: Partial<Token>): Promise<{ token: Token; secret: string }> {
  const secret = (fields.kind === "session" ? SESSION_PREFIX : PREFIX) + randomBytes(32).toString("base64url");
  const usual = {
    name: "",
    kind: "token",
    readOnly: false,
    customerId: null,
    vendorId: null,
    parentId: null,
    expiresAtMs: null,
  } as const;
  const token = { ...usual, ...fields, id: unit.newId(), createdAtMs: unit.nowMs };
  await addToken(unit.db, token, secret);
  const { id, kind, name, readOnly, parentId } = token;
  await unit.audit(kind === "session" ? "signed_in" : "token_issued", {
    ...holderOf(token),
    details: { id, kind, name, read_only: readOnly, ...(parentId && { opened_with: parentId }) },
  });
  return { token, secret };
}

export const tokenOperations = {
  /** The token itself cannot be shown again. */
  "tokens.issue": operation({
    help: "tokenIssue",
    input: {
      name: flag("--name <name>", "tokenName"),
      readOnly: flag("--read-only", "tokenReadOnly", yesOrNo),
      /** It reaches this customer's tasks, runs, records and audit entries, and no more. */
      customer: flag("--customer <customer>", "tokenCustomer"),
      /** For a vendor that has lost the token that it got when it signed up. */
      vendor: flag("--vendor <vendor>", "tokenVendor"),
    },
    passphrase: "token issue",
    run: ({ engine }, { name = "", readOnly = false, customer, vendor }) =>
      engine.run(async (unit) => {
        if (customer !== undefined && vendor !== undefined) fail("token_holder_unclear");
        const holder =
          vendor === undefined
            ? { customerId: customer === undefined ? null : await checkCustomer(unit.db, customer) }
            : { customerId: NO_CUSTOMER, vendorId: (await resolveVendor(unit.db, vendor)).id };
        const { token, secret } = await mintToken(unit, { name: readName(name) ?? "", readOnly, ...holder });
        return { ...viewToken(token), token: secret };
      }),
    output: ({ issuedToken }) => issuedToken,
    http: { route: "POST /tokens", id: "issueToken", status: 201 },
    cli: {
      usage: "token issue",
      examples: ["--name dashboard --read-only"],
      show: (issued, _screens, wording) => wording.say("tokenIssued", issued),
    },
  }),

  /** A link that signs one browser in to the console, within the hour. `url` is where the node is served. */
  "tokens.link": operation({
    help: "console",
    input: {
      url: optionalText,
      /** Whom the audit log names for what that browser does. The default is this machine's user. */
      name: flag("--name <name>", "linkName"),
    },
    args: ["url"],
    run: ({ engine }, { url, name = process.env.USER ?? process.env.USERNAME ?? "" }) =>
      engine.run(async (unit) => {
        const base = url ?? ((await isServed(unit.db, unit.nowMs)) && (await servedAt.read(unit.db)));
        if (!base) fail("not_served");
        const expiresAtMs = unit.nowMs + LINK_MS;
        const { secret } = await mintToken(unit, { kind: "link", name: readName(name) ?? "", expiresAtMs });
        return { link: `${base}/?token=${secret}`, expiresAt: iso(expiresAtMs) };
      }),
    cli: { usage: "console", show: (link, _screens, wording) => wording.say("consoleLink", link) },
  }),

  "tokens.list": operation({
    help: "tokenList",
    input: { limit },
    run: async ({ store, world }, { limit }) =>
      (await store.read((db) => listTokens(db, "", limit, world.nowMs()))).map(viewToken),
    output: ({ page, token }) => page(token),
    http: { route: "GET /tokens", id: "listTokens", pagedBy: ({ createdAt, id }) => createdAt + id },
    cli: { usage: "token list", show: "tokenList" },
  }),

  /** By its id or a unique prefix. It stops working at once, and so does each browser that signed in with it. */
  "tokens.revoke": operation({
    help: "tokenRevoke",
    input: { id: text },
    args: ["id"],
    run: ({ engine }, { id }) =>
      engine.run(async (unit) => {
        // Someone who gives the token in place of its id must not have it printed back.
        const prefix = [PREFIX, SESSION_PREFIX].find((each) => id.startsWith(each));
        const unknown = (): never => fail("token_unknown", { id: prefix ? `${prefix}…` : id });
        const token = only(await listTokens(unit.db, checkId(id), 2, unit.nowMs), id, unknown);
        await deleteToken(unit.db, token.id);
        await unit.audit("token_revoked", { ...holderOf(token), details: { id: token.id } });
        return viewToken(token);
      }),
    output: ({ token }) => token,
    http: { route: "DELETE /tokens/{id}", id: "revokeToken" },
    cli: {
      usage: "token revoke <id>",
      examples: ["2d6c"],
      show: ({ id }, _screens, wording) => wording.say("removed", { name: id }),
    },
  }),
};
