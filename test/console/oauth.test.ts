import { expect, test } from "vitest";
import { served } from "../support/admin.js";
import { CARD, fieldAgent } from "../support/field-agent.js";
import { useChromium, visit } from "./browser.js";

useChromium();

test("an agent is added with an OAuth client, whose token URL is shown and can be changed", async () => {
  const oauth = { type: "oauth2", flows: { clientCredentials: { tokenUrl: "$ORIGIN/token" } } };
  const [agent, alice] = [await fieldAgent({ card: { ...CARD, securitySchemes: { oauth } } }), await served("Alice")];
  const { page, open, press, fill, sees } = await visit(alice);
  await open("peers");
  await press("Add a peer");
  await fill("An invite, a card or an A2A URL", agent.origin);
  await fill("Its key", "a-client-secret-0123456789");
  await fill("OAuth client id", "alice");
  await press("Add");
  await page.getByText(`will be sent to ${agent.origin}/token`).waitFor();
  await page.keyboard.press("Escape");
  await open(`peers/${(await alice.node.peers.show("Scout")).agentId}`);
  await press("Change");
  await fill("Token URL", `${agent.origin}/other`);
  await press("Save");
  await sees(`${agent.origin}/other`);
  expect((await alice.node.peers.show("Scout")).oauth).toEqual({
    clientId: "alice",
    tokenUrl: `${agent.origin}/other`,
  });
});
