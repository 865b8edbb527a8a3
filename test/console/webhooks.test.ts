import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { served } from "../support/admin.js";
import { eventually, httpServer } from "../support/scratch.js";
import { PHONE, useChromium, visit } from "./browser.js";

useChromium();

test("the owner adds a webhook, sees its secret once, tests it, sends a delivery again and removes it", async () => {
  let status = 200;
  const [host, hook] = [
    await served("Host"),
    await httpServer((_request, response) => response.writeHead(status).end()),
  ];
  const { page, open, press, fill, follow, sees, flaws } = await visit(host, PHONE);
  await open("webhooks");
  await press("Add a webhook");
  await fill("URL", `${hook.url}/in?key=in-the-url`);
  await page.getByLabel("run.question").check();
  expect(await flaws()).toEqual([]);
  await press("Add");
  const secret = await page.locator(".secret").innerText();
  await press("Close");

  await follow(hook.url);
  await press("Send a test");
  await sees("The test was delivered (HTTP 200).");
  const [{ body, headers }] = hook.requests;
  expect(new Webhook(secret).verify(JSON.stringify(body), headers).type).toBe("webhook.test");

  status = 410;
  await host.node.workflows.run({ steps: [{ id: "a", ask: "<img src=x onerror=alert(1)>?" }] });
  await sees("This webhook is disabled.");
  await page.locator("summary", { hasText: "run.question" }).click();
  await sees("<img src=x onerror=alert(1)>?");
  status = 200;
  await press("Send a test");
  await page.locator("tr", { hasText: "run.question" }).getByRole("button", { name: "Send again" }).click();
  await eventually(() => expect(hook.requests[3].headers["webhook-id"]).toBe(hook.requests[1].headers["webhook-id"]));
  expect(await flaws()).toEqual([]);
  expect(await page.content()).not.toMatch(/whsec_|in-the-url/);

  await press("Remove");
  await press("Remove");
  await sees("No webhooks yet");
  expect(await host.node.webhooks.list()).toEqual([]);
});
