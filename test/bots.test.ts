// People decide and ask through a bot. Each platform's official client talks to a stand-in on loopback.

import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { served } from "./support/admin.js";
import { PLATFORMS } from "./support/bots.js";
import { storedText } from "./support/place.js";
import { eventually } from "./support/scratch.js";
import { worker } from "./support/workflow.js";

async function desk(platform, options) {
  const [host, chat] = [await served("Platform", { topup: 10, ...options }), await PLATFORMS[platform]()];
  const { node } = host;
  await node.peers.add((await worker("guest", ["web-search"], () => ({ summary: "Three rivals." }))).card);
  await node.bots.set(platform, chat.login);
  /** Waits for the bot's latest message to this person that matches. */
  const sees = (user, pattern) =>
    eventually(() => {
      const all = chat.said.filter(({ to }) => to === user);
      expect(all.map(({ text }) => text).join("\n")).toMatch(pattern);
      return all.findLast(({ text }) => pattern.test(text));
    });
  return {
    ...host,
    chat,
    sees,
    async pair(user, more) {
      const { code } = await node.bots.pair({ name: user, ...more });
      await chat.write(user, code.toLowerCase());
      await sees(user, /You are paired|配对成功/);
      return code;
    },
    press: async (user, message, label) =>
      chat.press(user, await eventually(() => message.buttons.find((each) => each.label === label).value)),
    order: async (topic) => (await node.delegate({ capability: "web-search", input: { topic } })).taskId,
    ends: (id, status) => eventually(async () => expect((await node.tasks.show(id)).status).toBe(status)),
  };
}

test.each(Object.keys(PLATFORMS))("on %s the paired owner alone decides, by a button or a word", async (platform) => {
  const { node, chat, sees, pair, press, order, ends, ...host } = await desk(platform);
  await expect(node.bots.set(platform, { ...chat.login, secret: "1:wrong-secret" })).rejects.toMatchObject({
    code: "bot_failed",
    message: expect.not.stringContaining("wrong-secret"),
  });
  const code = await pair("ann");
  await chat.write("eve", code);
  await sees("eve", /has been used/);
  expect(storedText(host) + JSON.stringify(await node.bots.list())).not.toMatch(new RegExp(`${code}|secret-of`));

  await node.config.set("confirmBeforeSending", true);
  const [first, second] = [await order("apples"), await order("pears")];
  const digest = await sees("ann", /#1 .*apples.*#2 .*pears/s);
  await press("eve", digest, "#1 Approve");
  await chat.write("eve", "#1 yes");
  await chat.write("ann", "#1 yes", { inGroup: true });
  if (platform === "telegram") await chat.write("ann", "#1 yes", { isForwarded: true });
  await chat.write("ann", "yes");
  await sees("ann", /not clear/);
  await sees("eve", /only to paired/);
  expect(await node.approvals.list()).toHaveLength(2);

  await press("ann", digest, "#1 Approve");
  await ends(first, "completed");
  await sees("ann", /→ Approved/);
  chat.drop();
  await chat.write("ann", "#2 拒绝");
  await ends(second, "cancelled");
  await sees("ann", /→ Denied/);
  const entries = await node.audit.list({ task: first });
  expect(JSON.stringify(entries.filter(({ channel }) => channel === platform))).toContain('"ann"');
  expect(chat.said.filter(({ to }) => to === "eve")).toHaveLength(2);
});

test("a notice shows what was decided elsewhere, an old button or a stray word does nothing, and an unpaired account is a stranger", async () => {
  const { node, chat, sees, pair, order, ends } = await desk("telegram");
  await pair("ann");
  await node.config.set("confirmBeforeSending", true);
  const id = await order("apples");
  const [approve] = (await sees("ann", /apples/)).buttons;
  await node.approvals.deny((await node.approvals.list())[0].id);
  expect(await sees("ann", /apples.*→ Denied/s)).toMatchObject({ buttons: [] });
  await chat.press("ann", approve.value);
  await sees("ann", /has changed nothing/);
  await ends(id, "cancelled");

  await order("pears");
  await sees("ann", /#2 .*pears/s);
  await chat.write("ann", "help");
  await sees("ann", /^Write what you want/m);
  await sleep(1100);
  await chat.write("ann", "ok");
  await sees("ann", /not clear/);
  await chat.write("ann", "#1 no, #2 yes");
  expect((await sees("ann", /has completed task/)).text).not.toContain("errandry");

  await node.workflows.run({ steps: [{ id: "scope", ask: "Which region?" }] }, { id: "weekly" });
  await sees("ann", /#3 Run weekly asks: Which region\?/);
  await chat.write("ann", "#3 Only Europe");
  await eventually(async () => expect(JSON.stringify(await node.workflows.show("weekly"))).toContain("Only Europe"));

  await node.bots.unpair((await node.bots.list()).users[0].id);
  await chat.write("ann", "Hello");
  await sees("ann", /only to paired/);
});

test("a customer's user sees a plan and its ceiling, confirms once, and gets the report, and nothing of the owner's", async () => {
  const { node, chat, sees, pair, press, order, restart, stop } = await desk("feishu");
  await node.customers.add("acme");
  await node.customers.topup("acme", 5);
  await node.peers.set("guest", { pricePerTask: 2 });
  await node.customers.bind("acme", "guest");
  await node.templates.add(
    "name: rivals\nwhen: [竞品]\nsteps: [{id: search, capability: web-search, input: {topic: 冷链}, budget: 3}]",
  );
  await pair("ann");
  await pair("li", { customer: "acme", speaks: "zh" });
  await chat.write("li", "帮我分析竞品");
  const plan = await sees("li", /#1 计划：.*最多花费 \d.*search → /s);
  expect(await node.workflows.list()).toEqual([]);
  await press("ann", plan, "开始");
  await sees("ann", /no longer waits/);

  const { value } = plan.buttons[0];
  await chat.press("li", value);
  await chat.press("li", value);
  await sees("li", /Three rivals/);
  await stop();
  await restart();
  await node.config.set("confirmBeforeSending", true);
  await node.peers.set("guest", { pricePerTask: 0.5 });
  await order("the owner's apples");
  const [approve] = (await sees("ann", /apples/)).buttons;
  await chat.press("li", approve.value);
  await sees("li", /已无需处理/);
  expect(await node.approvals.list()).toHaveLength(1);
  expect(await node.workflows.list()).toMatchObject([{ customerId: "acme", status: "completed" }]);
  expect(await node.customers.show("acme")).toMatchObject({ balance: 3, spent: 2 });
  const toLi = chat.said.filter(({ to }) => to === "li").map(({ text }) => text);
  expect([toLi.filter((text) => /Three rivals/.test(text)).length, /apples/.test(toLi.join())]).toEqual([1, false]);
});

test("the owner's instruction with no template is one task for a friend, and a plan that is turned down starts nothing", async () => {
  const { node, chat, sees, pair, press } = await desk("telegram");
  const bob = await served("Bob", { provider: (job) => job.description.toUpperCase() });
  await node.peers.add((await bob.node.invite()).invite);
  await eventually(async () => expect((await node.peers.show(bob.id)).pairing).toBe("done"));
  await pair("ann");
  await chat.write("ann", "list the pears");
  await press("ann", await sees("ann", /#1 Plan: list the pears/), "Cancel");
  await sees("ann", /→ Cancelled/);
  await chat.write("ann", "list the \u0024{steps.apples}");
  await sees("ann", /#2 Plan: .*Bob/s);
  await sleep(1100);
  await chat.write("ann", "ok");
  await sees("ann", /LIST THE .*APPLES/);
  expect(await node.workflows.list()).toHaveLength(1);
});

test("setting a bot and pairing need the passphrase, and an account that was paired without it cannot approve", async () => {
  const { node, chat, as, pair, order, press, sees, ends } = await desk("telegram");
  await expect(node.bots.set("telegram", { ...chat.login, url: "http://chat.test" })).rejects.toMatchObject({
    code: "channel_needs_tls",
  });
  const call = await as();
  await pair("eve");
  await node.setPassphrase("correct horse");
  const refusals = [await call("PUT /bots/telegram", chat.login), await call("POST /chat-users", {})];
  expect(refusals.map(({ code }) => code)).toEqual(["passphrase_needed", "passphrase_needed"]);

  await node.config.set("confirmBeforeSending", true);
  await pair("ann");
  const id = await order("apples");
  await press("eve", await sees("eve", /apples/), "Approve");
  await sees("eve", /before the passphrase/);
  await press("ann", await sees("ann", /apples/), "Approve");
  await ends(id, "completed");
});
