// From the paths that a policy names to the rules that a sandbox enforces, which are about real paths only.

import { lstatSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, parse, sep } from "node:path";
import type { Link, Policy, RunFolder, System } from "./types.js";

/** As Linux has it. */
const MAX_LINKS = 40;

export interface Rule {
  path: string;
  access: "read" | "write" | "none";
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

export function inside(folder: string, names: string[]): string[] {
  return names.map((name) => join(folder, name));
}

/** For reading a file that need not exist. */
export function orElse<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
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

/** Where the paths lead, less those that a run may have redirected. */
function traceTrusted(paths: string[], { write, links: known = [] }: Policy): { real: string; links: Link[] }[] {
  const writable = realPathsOf(write);
  const isTrusted = ({ path, target }: Link): boolean =>
    !writable.some((folder) => isWithin(path, folder)) ||
    known.some((link) => link.path === path && link.target === target);
  return paths.flatMap((path) => trace(path) ?? []).filter(({ links }) => links.every(isTrusted));
}

/**
 * The rules come outermost first, and each overrides those before it. `links` are the symlinks that the sandbox must
 * make itself, since no rule shows them.
 */
export function rulesOf(policy: Policy, system: System, folder: RunFolder): { rules: Rule[]; links: Link[] } {
  const hidden = realPathsOf([...policy.hidden, dirname(folder.root)]);
  const isHidden = (path: string): boolean => hidden.some((each) => isWithin(path, each));
  const traced = (paths: string[]): ReturnType<typeof traceTrusted> =>
    traceTrusted(paths, policy).filter(({ real }) => !isHidden(real));
  const [shown, read, write] = [traced(system.shown), traced(policy.read), traced(policy.write)];
  const covers = (grants: typeof read, path: string): boolean => grants.some(({ real }) => isWithin(path, real));
  const wanted = new Map<string, Rule["access"]>();
  // A home folder may lie inside the system's, as /usr/home does.
  for (const path of realPathsOf([homedir(), ...system.withheld]))
    if (!covers([...read, ...write], path)) wanted.set(path, "none");
  // What lies in a writable folder gets no rule of its own: another run could swap it for a link while this one starts.
  for (const { real } of [...shown, ...read]) if (!covers(write, real)) wanted.set(real, "read");
  for (const { real } of write) wanted.set(real, "write");
  for (const path of hidden) wanted.set(path, "none");
  wanted.set(folder.root, "write");
  const rules: Rule[] = [];
  for (const [path, access] of [...wanted].sort(([one], [other]) => one.length - other.length)) {
    if ((ruleFor(rules, path)?.access ?? "none") !== access) rules.push({ path, access });
  }
  const links = new Map(
    [shown, read, write].flat().flatMap((each) => each.links.map((link) => [link.path, link] as const)),
  );
  const isUnseen = ({ path }: Link): boolean => (ruleFor(rules, path)?.access ?? "none") === "none";
  return { rules, links: [...links.values()].filter((link) => isUnseen(link) && !isHidden(link.path)) };
}

/**
 * Shows package managers' prefixes too, but withholds their services' data and settings, except for certificates and
 * fonts.
 */
export function systemWith(shown: string[], prefixes: string[]): System {
  const inEach = (names: string[]): string[] => prefixes.flatMap((prefix) => names.map((name) => join(prefix, name)));
  return {
    shown: [...shown, ...prefixes, ...inEach(["etc/ca-certificates", "etc/openssl@3", "etc/fonts"])],
    withheld: ["/usr/src", ...inEach(["etc", "var", "src"])],
  };
}
