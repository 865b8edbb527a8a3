// A domain key that stands behind any `.test` domain, and the DNS that gives it.

import { generateKeyPairSync } from "node:crypto";
import { dkimSign } from "mailauth/lib/dkim/sign.js";
import { compose } from "../../src/channel/mail/sender/compose.js";

const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });

export const resolver = async () => [
  [`v=DKIM1; k=rsa; p=${publicKey.export({ type: "spki", format: "der" }).toString("base64")}`],
];

/** Hands a letter to an agent of the post office, signed by its sender's domain. */
export async function receiveProven(agent, { from, subject, text, body }) {
  const { raw } = await compose(from, agent.address, { subject, text: text ?? JSON.stringify(body) });
  const key = privateKey.export({ type: "pkcs8", format: "pem" });
  const { signatures } = await dkimSign(raw, {
    signTime: new Date("2026-12-25T00:00:00Z"),
    signatureData: [{ signingDomain: from.split("@")[1], selector: "s", privateKey: key }],
  });
  return agent.node.messages.import(Buffer.concat([Buffer.from(signatures), raw]));
}
