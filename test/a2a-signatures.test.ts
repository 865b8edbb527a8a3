// The signatures on other agents' cards.

import { AgentCard, generateAgentCardSignature } from "@a2a-js/sdk";
import { parseLegacyAgentCard } from "@a2a-js/sdk/compat/v0_3/client";
import { exportJWK, generateKeyPair } from "jose";
import { expect, test } from "vitest";
import { served } from "./support/admin.js";
import { CARD, codesOf, fieldAgent, requester } from "./support/field-agent.js";

/** An agent whose cards the JavaScript SDK signs. */
async function signing({ alg = "ES256", ...script } = {}) {
  const [agent, { privateKey, publicKey }] = [await fieldAgent(script), await generateKeyPair(alg)];
  const keys = { keys: [{ ...(await exportJWK(publicKey)), kid: "k1" }] };
  agent.script.routes = { "/keys": keys };
  const sign = (card = CARD, header = {}) => {
    const full = agent.filled({ alg, typ: "JOSE", kid: "k1", jku: "$ORIGIN/keys", ...header });
    return generateAgentCardSignature(privateKey, full)(AgentCard.fromJSON(agent.filled(card)));
  };
  agent.script.card = await sign();
  return { ...agent, keys, sign };
}

test.each(["ES256", "RS256", "EdDSA"])(
  "a card signed with %s is taken, from a URL or a file, unless it was altered",
  async (alg) => {
    const [agent, { node }] = [await signing({ alg }), await requester()];
    const { card } = agent.script;
    for (const source of [agent.origin, JSON.stringify(card)])
      expect(codesOf(await node.peers.add(source))).toEqual([]);
    agent.script.card = { ...card, description: "Altered" };
    for (const source of [agent.origin, JSON.stringify(agent.script.card)])
      await expect(node.peers.add(source)).rejects.toMatchObject({ code: "a2a_signature_wrong" });
  },
);

test("a signature counts for what it covers, and only if its key can be had", async () => {
  const [agent, other, { node }] = [await signing(), await fieldAgent(), await requester()];
  Object.assign(agent.script.routes, { "/.well-known/jwks.json": agent.keys });
  other.script.routes = { "/keys": agent.keys };
  const good = agent.script.card;
  const unsecured = { protected: Buffer.from('{"alg":"none"}').toString("base64url"), signature: "" };
  const oauth = { type: "oauth2", flows: { clientCredentials: { tokenUrl: "https://other.test/token" } } };
  for (const [card, expected] of [
    [await agent.sign(CARD, { jku: undefined }), []],
    [await agent.sign(CARD, { jku: "http://0.0.0.0:$PORT/keys" }), []],
    [{ ...good, signatures: [unsecured, ...good.signatures] }, []],
    [await agent.sign(CARD, { jku: `${other.origin}/keys` }), ["a2a_keys_elsewhere"]],
    [await agent.sign(CARD, { jku: "$ORIGIN/nothing" }), ["a2a_signature_unchecked"]],
    [{ ...good, securitySchemes: { oauth } }, ["a2a_signed_in_part", "oauth_wanted"]],
    [await agent.sign(CARD, { kid: "k2" }), "a2a_signature_wrong"],
    [{ ...good, signatures: [unsecured] }, "a2a_signature_wrong"],
    [{ ...good, signatures: [{ protected: "?" }] }, "a2a_signature_wrong"],
  ]) {
    agent.script.card = card;
    expect(await node.peers.add(agent.origin, { replaceKey: true }).then(codesOf, ({ code }) => code)).toEqual(
      expected,
    );
  }
});

test("a field that the signer's form leaves out cannot send tasks elsewhere", async () => {
  const [agent, { node }] = [await signing(), await requester()];
  const { supportedInterfaces: _listed, ...bare } = CARD;
  const old = agent.filled({ ...bare, url: "$ORIGIN/rpc", protocolVersion: "0.3.0", preferredTransport: "JSONRPC" });
  const { signatures } = await agent.sign(parseLegacyAgentCard(old));
  agent.script.card = { ...old, signatures };
  expect(codesOf(await node.peers.add(agent.origin))).toEqual([]);
  for (const added of [
    { supported_interfaces: [{ url: "/other" }] },
    { protocolBinding: "GRPC", additional_interfaces: [{ url: "/other" }] },
  ]) {
    agent.script.card = { ...old, signatures, ...added };
    await expect(node.peers.add(agent.origin)).rejects.toMatchObject({ code: "a2a_signature_wrong" });
  }
});

test("a card from another machine has no keys fetched from this one", async () => {
  const [other, agent, { node }] = [await fieldAgent(), await signing({ remote: true }), await requester()];
  agent.script.card = await agent.sign(CARD, { jku: `${other.origin}/keys` });
  const { cardSignature } = await node.peers.add(agent.origin);
  expect([cardSignature.keysUrl, other.requests]).toEqual([`${agent.origin}/keys`, []]);
});

test("the key is pinned: a later card with another, or with none, needs the owner's word", async () => {
  const [agent, other, { node }] = [await signing(), await signing(), await requester()];
  await node.peers.add(agent.origin);
  agent.script.routes["/keys"] = other.keys;
  for (agent.script.card of [CARD, await other.sign(agent.filled(CARD), { jku: `${agent.origin}/keys` })])
    await expect(node.peers.add(agent.origin)).rejects.toMatchObject({ code: "peer_key_changed" });
  for (const replaceKey of [true, false])
    expect(codesOf(await node.peers.add(agent.origin, { replaceKey }))).toEqual([]);
});

test("another node's card is checked too", async () => {
  const [bob, { node }] = [await served("Bob"), await requester()];
  const added = await node.peers.add(bob.url);
  expect([codesOf(added), added.cardSignature.keysUrl]).toEqual([
    ["credential_absent"],
    `${bob.url}/.well-known/jwks.json`,
  ]);
});

test("a card that the Python SDK 0.3.26 signed, in a form of its own, is checked too", async () => {
  const card = {
    capabilities: { pushNotifications: false, streaming: true },
    defaultInputModes: ["text"],
    defaultOutputModes: ["text"],
    description: "中文 😀",
    name: "Old",
    preferredTransport: "JSONRPC",
    protocolVersion: "0.3.0",
    security: [{ o: [] }],
    securitySchemes: { o: { flows: { clientCredentials: { scopes: {}, tokenUrl: "/token" } }, type: "oauth2" } },
    signatures: [
      {
        protected: "eyJhbGciOiJFUzI1NiIsImprdSI6Ii9rZXlzIiwia2lkIjoiayIsInR5cCI6IkpPU0UifQ",
        signature: "mxIQfBkQ946EEoWNIjLeq99XlM6Mo3DGdQHGelwDZWN4rOykW8B0emMPagMpqxHSinSnB_NqNJYGvSCZ2xLRZw",
      },
    ],
    skills: [],
    url: "/",
    version: "1",
  };
  const key = {
    kty: "EC",
    crv: "P-256",
    x: "bmrgL-sn4CMiSVYtxdPgIfD78ORq1Afb3jtiGLfxZFY",
    y: "7NSfZqtf2fglCJP5uqYPBbFLa2ydhfOmp9qg4ZICMUY",
  };
  const [agent, { node }] = [await fieldAgent({ card, routes: { "/keys": { keys: [key] } } }), await requester()];
  expect((await node.peers.add(agent.origin)).cardSignature.keysUrl).toBe(`${agent.origin}/keys`);
});
