import type { ChildProcess } from "node:child_process";

export type Env = Record<string, string | undefined>;

export interface Link {
  path: string;
  target: string;
}

/** What every sandbox on a platform shows. */
export interface System {
  shown: string[];
  /** Inside those, where people and services keep their own data. Only a grant shows them. */
  withheld: string[];
}

/** What a program may reach, besides the system and its run's folder. Paths are absolute, and may lead through links. */
export interface Policy {
  read: string[];
  write: string[];
  /** A link in a writable folder may be an earlier run's work, so it is followed only if it is one of these. */
  links?: Link[];
  /** Folders that stay hidden, even inside one of the others. */
  hidden: string[];
  /** All of the network, none of it, or one port of this machine's loopback. */
  network: boolean | { port: number };
}

export interface Ceilings {
  /** Of standard output, and of standard error. */
  maxOutputBytes: number;
  maxRunMemoryBytes: number;
  maxRunProcesses: number;
  maxRunDiskBytes: number;
}

/** The one folder that a run can always write. No path in it has a link, until the program makes one. */
export interface RunFolder {
  root: string;
  /** The program's working directory. */
  work: string;
  temp: string;
}

export interface Command {
  /** An absolute path. */
  program: string;
  args: string[];
  env: Env;
  folder: RunFolder;
}

/** A program that has been started, as the leader of a process group. */
export interface RunningProgram {
  child: ChildProcess;
  /** What all of its processes take now. Null where that cannot be seen. */
  measure(): Promise<{ processes: number; memoryBytes: number } | null>;
  /** Kills all that it started, and returns once that is gone. */
  end(): Promise<void>;
}

export type Sandbox = (command: Command, policy: Policy, ceilings: Ceilings) => RunningProgram;
