// Installs the package outside the checkout, as a user would. It needs the npm registry.

import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { start } from "../support/cli.js";
import { eventually, scratch } from "../support/scratch.js";

/** Without what `npm run` adds, which points into the checkout. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(package|config_local|lifecycle)|OPENAI_)/.test(name)),
);
const run = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd, env })).stdout;

async function expectDemoWithConsole(program, cwd) {
  const demo = start(["demo"], { cwd, program: [program] });
  await eventually(() => expect(demo.seen.stdout, demo.seen.stderr).toContain("audit list"));
  const links = Object.fromEntries(
    [...demo.seen.stdout.matchAll(/(\w+) +(http:\S+token=\S+)/g)].map(([, name, link]) => [name, link]),
  );
  const signIn = async (name) => {
    const bearing = (secret) => ({ Authorization: `Bearer ${secret}` });
    const link = new URL(links[name]);
    const signedIn = await fetch(new URL("/api/v1/admin/session", link), {
      method: "POST",
      headers: bearing(link.searchParams.get("token")),
    });
    const { secret } = await signedIn.json();
    return (path) => fetch(new URL(path, link), { headers: bearing(secret) });
  };
  const [alice, platform] = [await signIn("Alice"), await signIn("Platform")];
  const [, script] = /src="([^"]+)"/.exec(await (await alice("/")).text());
  expect((await alice(script)).headers.get("content-type")).toContain("javascript");
  const itemsOf = async (get, list) => (await (await get(`/api/v1/admin/${list}`)).json()).items;
  expect(await itemsOf(alice, "tasks")).toMatchObject(
    Array(2).fill({ status: "completed", bill: { status: "approved" } }),
  );
  expect(await itemsOf(platform, "runs")).toMatchObject([{ status: "completed", partial: false }]);
  expect((await demo.stop("SIGINT")).code).toBe(0);
}

async function expectWorkingInstall(source) {
  const project = scratch();
  writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
  await run(project, "npm", "install", source);
  const program = join(project, "node_modules/.bin/errandry");
  await expectDemoWithConsole(program, project);
  const exported = await run(
    project,
    process.execPath,
    "--input-type=module",
    "-e",
    'console.log(Object.keys(await import("errandry")).join())',
  );
  expect(exported.trim()).toBe("NodeError,createNode,openNode,restoreNode,serve,verifyAuditExport,verifyReceipt");
  expect(await run(project, program, "skill", "install", "--dir", "skills", "--json")).toContain("SKILL.md");
  const scripts = join(project, "node_modules/.bin/agent-network");
  expect(await run(project, scripts, "calculate-bill", "--workspace", ".", "--token-count", "5234")).toContain(
    "0.062808",
  );
}

test("the packed package is well formed, and runs the demo with its console", async () => {
  const folder = scratch();
  const output = await run(".", "npm", "pack", "--pack-destination", folder);
  const tarball = join(folder, output.trim().split("\n").at(-1));
  expect(await run(".", "npx", "publint", "run", "--strict", tarball)).toContain("All good");
  await expectWorkingInstall(tarball);
});

test("an install from the repository's git URL runs the demo with its console", async () => {
  await expectWorkingInstall(`git+${pathToFileURL(process.cwd())}`);
});
