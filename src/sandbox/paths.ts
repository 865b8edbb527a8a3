// From the paths that a policy names to the rules that a sandbox enforces, which are about real paths only.

import { lstatSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, parse, sep } from "node:path";
import type { Policy, RunFolder } from "./types.js";

/** As Linux has it. */
const MAX_LINKS = 40;

export interface Link {
  path: string;
  target: string;
}

export interface Rule {
  path: string;
  access: "read" | "write" | "none";
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Nearest first. */
export function ancestorsOf(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...ancestorsOf(dirname(path))];
}

/** Where a path leads, and the links on the way. Null if it leads nowhere. */
export function trace(path: string): { real: string; links: Link[] } | null {
  const links: Link[] = [];
  let real = parse(path).root;
  const rest = path.slice(real.length).split(sep);
  try {
    while (rest.length > 0 && links.length <= MAX_LINKS) {
      const next = join(real, rest.shift() ?? "");
      if (lstatSync(next).isSymbolicLink()) {
        const target = readlinkSync(next);
        const { root } = parse(target);
        links.push({ path: next, target });
        rest.unshift(...target.slice(root.length).split(sep));
        real = root || real;
      } else real = next;
    }
  } catch {
    return null;
  }
  return rest.length > 0 ? null : { real, links };
}

export function realPathsOf(paths: string[]): string[] {
  return [...new Set(paths.flatMap((path) => trace(path)?.real ?? []))];
}

/** The rule that decides about a path, among rules that stand outermost first. */
export function ruleFor(rules: Rule[], path: string): Rule | undefined {
  return rules.findLast((rule) => isWithin(path, rule.path));
}

/** The rules stand outermost first, and each changes what those before it say. The links are those that no rule shows. */
export function rulesOf(policy: Policy, system: string[], folder: RunFolder): { rules: Rule[]; links: Link[] } {
  const hidden = realPathsOf([...policy.hidden, dirname(folder.root)]);
  const isHidden = (path: string): boolean => hidden.some((each) => isWithin(path, each));
  // A home folder may lie inside the system's, as /usr/home does, and only a grant shows it.
  const granted = realPathsOf([...policy.read, ...policy.write]);
  const homes = realPathsOf([homedir()]).filter((home) => !granted.some((path) => isWithin(home, path)));
  const wanted = new Map<string, Rule["access"]>(homes.map((path) => [path, "none"]));
  const links = new Map<string, Link>();
  for (const [access, paths] of [
    ["read", [...system, ...policy.read]],
    ["write", policy.write],
  ] as const) {
    for (const found of paths.map(trace)) {
      if (!found || isHidden(found.real)) continue;
      wanted.set(found.real, access);
      for (const link of found.links) links.set(link.path, link);
    }
  }
  for (const path of hidden) wanted.set(path, "none");
  wanted.set(folder.root, "write");
  const rules: Rule[] = [];
  for (const [path, access] of [...wanted].sort(([one], [other]) => one.length - other.length)) {
    if ((ruleFor(rules, path)?.access ?? "none") !== access) rules.push({ path, access });
  }
  const isUnseen = ({ path }: Link): boolean => (ruleFor(rules, path)?.access ?? "none") === "none";
  return { rules, links: [...links.values()].filter((link) => isUnseen(link) && !isHidden(link.path)) };
}
