// What can be checked of the sandbox for macOS on any machine: the profile that is written, and who counts as the run.

import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../test/support/scratch.js";
import { inRunFolder } from "./folder.js";
import { membersIn, profileFor } from "./seatbelt.js";

test("the profile hides the node's folder after the grant around it, and takes no path as part of a rule", async () => {
  const granted = join(realpathSync(scratch()), 'a") (allow default) ("');
  const node = join(granted, "node");
  mkdirSync(node, { recursive: true });
  const policy = { read: [], write: [granted], hidden: [node], network: { port: 4567 } };
  const args = await inRunFolder(async (folder) => profileFor(policy, folder));
  const profile = args.at(-1);
  const ruleAbout = (verdict, path) => {
    const name = args.find((arg) => arg.endsWith(`=${path}`)).split("=")[0];
    return profile.indexOf(`(${verdict} file-read* file-map-executable (subpath (param "${name}")))`);
  };
  expect(ruleAbout("allow", granted)).toBeGreaterThan(profile.indexOf("(deny default)"));
  expect(ruleAbout("deny", node)).toBeGreaterThan(ruleAbout("allow", granted));
  expect(profile).not.toContain("allow default");
  expect(profile.match(/\(allow network.*/g)).toEqual(['(allow network-outbound (remote ip "localhost:4567"))']);
});

test("a run's processes are its group, whatever has its variable, and their descendants", () => {
  const listing = `
    10  1 10 100 agent
    11 10 11 200 a child in a session of its own
    12 11 11 300 its child
    13  1 13 400 an orphan PATH=/bin ERRANDRY_RUN=/runs/a
    14  1 14 500 a neighbour ERRANDRY_RUN=/runs/ab
    15  1 15 600 the owner's editor`;
  const members = membersIn(listing, 10, "/runs/a");
  expect(members.map(({ pid }) => pid).sort()).toEqual([10, 11, 12, 13]);
  expect(members[0].memoryBytes).toBe(102_400);
});
