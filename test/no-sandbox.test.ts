// A machine on which no sandbox can be made.

import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { postOffice, settle } from "./support/post.js";
import { chatCompletion, httpServer, scratch } from "./support/scratch.js";

const onLinux = test.runIf(process.platform === "linux");

/** With a complaint, bubblewrap is there but cannot start. */
function withoutSandbox(complaint) {
  const bin = scratch();
  if (complaint) writeFileSync(join(bin, "bwrap"), `#!/bin/sh\necho '${complaint}' >&2; exit 1`, { mode: 0o755 });
  vi.stubEnv("PATH", bin);
}

onLinux.each([
  ["is missing", undefined, /apt install bubblewrap/],
  ["is forbidden", "bwrap: No permissions to create new namespace", /No permissions to create.*namespaces/s],
])("where bubblewrap %s, the owner is told why, and tasks wait rather than run bare", async (_how, complaint, told) => {
  withoutSandbox(complaint);
  const { alice, bob } = await postOffice().pair({ manual: true });
  const mark = join(scratch(), "ran");
  const args = ["-e", `fs.writeFileSync(${JSON.stringify(mark)}, ""); console.log("Done.")`];
  const runner = { kind: "command", program: process.execPath, args };
  const { warnings } = await bob.node.setRunner(runner);
  const check = (await bob.node.doctor({ tryRunner: true })).checks.at(-1);
  const id = await alice.delegate(bob);
  for (let round = 0; round < 4; round++) await settle(alice, bob);
  const { status, timeline } = await bob.task(id);
  const blocked = timeline.filter(({ event }) => event === "runner_blocked");
  expect([check.status, status, blocked.length, existsSync(mark)]).toEqual(["failed", "pending", 1, false]);
  for (const { message, note, remedy } of [
    warnings[0],
    check.problem,
    blocked[0],
    (await bob.node.status()).runnerProblem,
  ])
    expect(`${message ?? note} ${remedy}`).toMatch(told);

  await bob.node.setRunner({ ...runner, sandbox: false });
  await settle(alice, bob);
  expect(await alice.task(id)).toMatchObject({ status: "completed" });
  expect((await bob.node.status()).runnerProblem).toBeNull();
});

onLinux("there a model does tasks of plain text, and one with a PDF waits until the owner chooses", async () => {
  withoutSandbox();
  const { alice, bob } = await postOffice().pair({ manual: true });
  const model = await httpServer((_request, response) => response.end(chatCompletion("Read.")));
  const runner = { kind: "model", baseUrl: model.url, model: "m" };
  expect((await bob.node.setRunner(runner)).warnings).toMatchObject([{ code: "sandbox_missing" }]);
  const ids = [
    await alice.delegate(bob, { files: [{ name: "a.txt", bytes: Buffer.from("Words") }] }),
    await alice.delegate(bob, { files: [{ name: "b.txt", bytes: readFileSync("test/fixtures/files/report.pdf") }] }),
  ];
  const statuses = () => settle(alice, bob).then(() => Promise.all(ids.map(async (id) => (await bob.task(id)).status)));
  expect(await statuses()).toEqual(["completed", "pending"]);
  await bob.node.setRunner({ ...runner, sandbox: false });
  expect(await statuses()).toEqual(["completed", "completed"]);
});

test("a grant that could not hold is refused", async () => {
  const { node, home } = await postOffice().agent("Bob", { manual: true });
  const folder = scratch();
  mkdirSync(join(home, "agent"));
  symlinkSync(join(home, "agent"), join(folder, "link"));
  for (const [options, code] of [
    [{ read: [join(folder, "gone")] }, "grant_missing"],
    [{ read: [home] }, "grant_in_node_folder"],
    [{ write: [join(folder, "link")] }, "grant_in_node_folder"],
    [{ args: [join(home, "master.key")] }, "grant_in_node_folder"],
    [{ read: [folder], sandbox: false }, "sandbox_option_unused"],
  ])
    await expect(node.setRunner({ kind: "command", program: "cat", ...options })).rejects.toMatchObject({ code });
});
