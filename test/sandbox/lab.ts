// An owner with a home folder, and runners in real sandboxes.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, vi } from "vitest";
import { postOffice, settle } from "../support/post.js";
import { isAlive, scratch } from "../support/scratch.js";

/** Gives the home folder, and a function that writes a file into it. */
export function ownersHome() {
  const home = scratch();
  vi.stubEnv("HOME", home);
  const put = (name, text, mode = 0o755) => {
    const path = join(home, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode });
    return path;
  };
  put("diary.txt", "private");
  return { home, put };
}

/** `ask` gives Bob's view of a task, once it has ended. */
export async function friends(runner, bobOptions, warnings = []) {
  const { alice, bob } = await postOffice().pair({ manual: true, ...bobOptions });
  const view = await bob.node.setRunner({ kind: "command", program: process.execPath, ...runner });
  expect(view.warnings.map(({ code }) => code)).toEqual(warnings);
  const ask = async (options) => {
    const id = await alice.delegate(bob, options);
    await settle(alice, bob);
    return bob.task(id);
  };
  return { alice, bob, view, ask };
}

export function resultOf({ result, timeline }) {
  expect(result, timeline.map(({ note }) => note).join("\n")).not.toBeNull();
  return result.content;
}

/** The living processes that have this word on their command line. */
export function processesWith(word) {
  const commandOf = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8");
    } catch {
      return "";
    }
  };
  return readdirSync("/proc").filter(
    (pid) => /^\d+$/.test(pid) && commandOf(pid).includes(word) && isAlive(Number(pid)),
  );
}
