// What a runner's program can reach: what it needs in order to start, and what its owner has granted it.

import { fail } from "../base/error.js";
import { systemHere } from "../sandbox/execute.js";
import { isWithin, realPathsOf, trace } from "../sandbox/paths.js";
import { pathsNamedIn, programPaths } from "../sandbox/program.js";
import type { Policy } from "../sandbox/types.js";
import type { ProgramConfig } from "../settings/types.js";
import type { MeterAccess } from "./meter/meter.js";

/** Besides the system and the task's folder. */
export interface Reach {
  read: string[];
  write: string[];
  network: "all" | "meter";
}

type Needs = Pick<Reach, "read" | "write">;

/** A grant that the sandbox would only ignore is refused, so that the owner learns why the program cannot start. */
function checkOutside(nodeFolder: string, paths: string[]): void {
  const [home = nodeFolder] = realPathsOf([nodeFolder]);
  for (const path of paths) {
    const found = trace(path);
    const places = found ? [found.real, ...found.links.map((link) => link.path)] : [];
    if (places.some((place) => isWithin(place, home))) fail("grant_in_node_folder", { path, home: nodeFolder });
  }
}

/** Null with no sandbox. `login` is what an agent needs to find its owner's. */
export function reachOf(config: ProgramConfig, nodeFolder: string, isMetered: boolean, login?: Needs): Reach | null {
  const { program, args, sandbox, read = [], write = [], network, pinned } = config;
  if (sandbox === false) return null;
  checkOutside(nodeFolder, [program, ...(pinned?.paths ?? pathsNamedIn(args)), ...read, ...write]);
  return {
    read: [...(pinned?.paths ?? programPaths(program, args)), ...read, ...(login?.read ?? [])],
    write: [...write, ...(login?.write ?? [])],
    network: isMetered && !network ? "meter" : "all",
  };
}

/**
 * Records the paths and links that a runner needs when its owner sets it, so that one with write access cannot redirect
 * them.
 */
export function pin({ program, args, read = [], write = [] }: ProgramConfig): ProgramConfig["pinned"] {
  const paths = programPaths(program, args);
  const links = [...paths, ...read, ...write].flatMap((path) => trace(path)?.links ?? []);
  return { paths, links: [...new Map(links.map((link) => [link.path, link])).values()] };
}

export function policyOf(
  { pinned }: ProgramConfig,
  reach: Reach | null,
  nodeFolder: string,
  meter: MeterAccess | null,
): Policy | null {
  if (!reach) return null;
  const toMeter = meter !== null && { port: Number(new URL(meter.origin).port) };
  return { ...reach, links: pinned?.links, hidden: [nodeFolder], network: reach.network === "all" || toMeter };
}

/** For the owner to read: real paths, less those that another of them or the system already covers. */
export function inBrief({ read, write, network }: Reach): Reach {
  const outermost = (paths: string[], covered: string[]): string[] =>
    paths.filter((path) => ![...covered, ...paths.filter((other) => other !== path)].some((up) => isWithin(path, up)));
  const { shown, withheld } = systemHere();
  const [system, writable] = [realPathsOf(shown), realPathsOf(write)];
  const isOfSystem = (path: string): boolean =>
    system.some((up) => isWithin(path, up)) && !withheld.some((up) => isWithin(path, up));
  const readable = realPathsOf(read).filter((path) => !isOfSystem(path));
  return { read: outermost(readable, writable).sort(), write: outermost(writable, []).sort(), network };
}
