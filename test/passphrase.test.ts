import { expect, test } from "vitest";
import { script, user } from "./support/cli.js";
import { storedText } from "./support/place.js";
import { carry, plainPeer, postOffice, settle } from "./support/post.js";

const PASSPHRASE = "芝麻开门 open sesame";

/** Alice's node as her agent opens it, as she does, and with a stranger's task that waits. */
async function locked() {
  const office = postOffice();
  const { alice } = await office.pair();
  await alice.node.config.set("confirmBeforeSending", true);
  await alice.node.customers.add("acme");
  await alice.node.setRunner({ kind: "manual", capability: "search" });
  await alice.node.setPassphrase(PASSPHRASE);
  await alice.receive(plainPeer().letter(alice, "task_request", "t1", { title: "Work" }));
  const [{ id }] = await alice.approvals();
  return { alice, id, agent: await alice.twin(), owner: (passphrase = PASSPHRASE) => alice.twin({ passphrase }) };
}

test("approving, topping up, issuing and loosening all take the passphrase", async () => {
  const { alice, id, agent, owner } = await locked();
  const acts = [
    (node) => node.approvals.approve(id),
    (node) => node.ledger.topup(5),
    (node) => node.tokens.issue({ name: "mine" }),
    (node) => node.peers.issueKey("Bob"),
    (node) => node.invite(),
    (node) => node.peers.add(plainPeer("Dave").card),
    (node) => node.peers.set("Bob", { tools: ["exec"] }),
    (node) => node.peers.set("Bob", { email: "other@example.test" }),
    (node) => node.config.set("confirmBeforeSending", false),
    (node) => node.config.set("maxTokensPerDay", 9_000_000),
    (node) => node.config.set("ratePerKToken", 0),
    (node) => node.setRunner({ kind: "command", program: "cat" }),
    (node) => node.notices.set({ email: "other@example.test" }),
    (node) => node.setRunner({ kind: "manual", capability: "search" }),
    (node) => node.removeRunner("search"),
    (node) => node.customers.bind("acme", "Bob"),
    (node) => node.capabilities.add({ capability_id: "search", name: "Search" }),
    (node) => node.config.set("skills", "diary=Keeps my diary"),
    (node) => node.rotateKeys(),
    (node) => node.setPassphrase(null),
  ];
  const state = () =>
    Promise.all([alice.node.status(), alice.node.config.all(), alice.node.peers.list(), alice.funds()]);
  const before = await state();
  for (const act of acts) await expect(act(agent), String(act)).rejects.toMatchObject({ code: "passphrase_needed" });
  await expect((await owner("a wrong guess")).ledger.topup(5)).rejects.toMatchObject({ code: "passphrase_wrong" });
  expect(await state()).toEqual(before);
  expect(await alice.node.audit.list({ action: "passphrase_missing" })).toHaveLength(acts.length);
  expect(storedText(alice)).not.toMatch(/sesame|wrong guess/);

  const hers = await owner();
  for (const act of acts) await act(hers);
  expect(await agent.ledger.topup(1)).toMatchObject({ balance: 16 });
});

test("an agent may still delegate, deny and tighten, but not undo a block by removing the peer", async () => {
  const { id, agent } = await locked();
  expect(await agent.delegate({ to: "Bob", description: "Work" })).toMatchObject({ waitingFor: "owner" });
  expect(await agent.approvals.deny(id)).toMatchObject({ status: "denied" });
  await agent.config.set("maxTokensPerDay", 1000);
  await agent.peers.set("Bob", { trustLevel: "blocked" });
  await expect(agent.peers.set("Bob", { trustLevel: "ask" })).rejects.toMatchObject({ code: "passphrase_needed" });
  await expect(agent.peers.remove("Bob")).rejects.toMatchObject({ code: "passphrase_needed" });
});

test("the command line takes it on standard input, and an old one stops working", async () => {
  const alice = await user("Alice");
  const given = (input, ...args) => [["--passphrase-stdin", ...args], { input }];
  expect(await alice.refusal(...given("short\n", "passphrase", "set"))).toMatchObject({ code: "passphrase_short" });
  await alice.json(...given(`${PASSPHRASE}\n`, "passphrase", "set"));
  expect(await alice.refusal(["ledger", "topup", "5"])).toMatchObject({
    code: "passphrase_needed",
    remedy: expect.stringContaining("owner"),
  });
  await alice.json(...given(`${PASSPHRASE}\r\nthe second one\r\n`, "passphrase", "set"));
  expect(await alice.refusal(...given(PASSPHRASE, "ledger", "topup", "5"))).toMatchObject({ code: "passphrase_wrong" });
  expect(await alice.json(...given("the second one", "ledger", "topup", "5"))).toMatchObject({ balance: 5 });
  const topup = ["settle", "--workspace", alice.home, "--type", "topup", "--amount", "5"];
  const env = { ERRANDRY_DATABASE_URL: alice.databaseUrl };
  expect((await script(topup, { env })).stderr).toContain("needs the passphrase");
  expect((await script([...topup, "--passphrase-stdin"], { env, input: "the second one" })).code).toBe(0);
});

test("nor may it settle a bill by hand, change the mailbox, or take a task from the owner's runner", async () => {
  const { alice, bob } = await postOffice().pair({ manual: true });
  await bob.node.setRunner({ kind: "command", program: "cat", sandbox: false });
  const id = await alice.delegate(bob);
  await settle(alice, bob);
  await alice.delegate(bob);
  await carry(alice, bob);
  await bob.node.setPassphrase(PASSPHRASE);
  const agent = await bob.twin();
  for (const act of [
    () => agent.bills.settle(id),
    () => agent.bills.revise(id, { amount: 0.001 }),
    () => agent.bills.withdraw(id),
    () => agent.setMail({ address: "bob@example.test", password: "x" }),
    () => agent.tasks.next(),
  ])
    await expect(act(), String(act)).rejects.toMatchObject({ code: "passphrase_needed" });
  expect(await agent.tasks.next({ onlyManual: true })).toBeNull();
  expect(await bob.node.tasks.next()).toMatchObject({ status: "running" });
});
