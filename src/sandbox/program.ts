// What a command line needs to read in order to run: the files that it names, their interpreters and their libraries.
//
// A program often lies among its owner's other things, so it gets the parts of its installation by name, and never
// the folder that it happens to be in.

import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, parse, resolve } from "node:path";
import which from "which";
import { basePythonOf, nodePackagesOf, pythonPackagesOf } from "./packages.js";
import { ancestorsOf, inside, orElse, realPathsOf, trace } from "./paths.js";

const SHEBANG_BYTES = 256;
const JAVASCRIPT = /\.[cm]?[jt]sx?$/;
/** These start another program, which they find on the PATH. */
const LAUNCHER = /^(env|nice|timeout|(ba|da|z)?sh)$/;
const INTERPRETERS = ["node", "python3", "python"];
const INTERPRETER = /^(node|python[\d.]*)$/;
/** The folders beside any program's `bin` that it may read. */
const LIBRARIES = ["lib", "lib64", "libexec"];
/** What may be read of a folder that holds only an installation. `etc` is left out, since it may hold a login. */
const INSTALLED = ["bin", "include", "share", "pyvenv.cfg"];
/** The entries that mark such a folder, and what each kind needs besides. */
const MARKERS = { include: [], "pyvenv.cfg": [], "conda-meta": ["ssl"], jmods: ["conf"], "tools/image": ["tools"] };
/** The sandbox has these of its own. */
const SANDBOX_OWN = /^\/(dev|proc)(\/|$)|^\/((var\/)?tmp)?$/;
/** Where asdf and mise note which version a shim starts. */
const VERSION_FILES = [".tool-versions", ".config/mise/config.toml"];

const onPath = (name: string): string[] => [which.sync(name, { nothrow: true }) ?? []].flat().map((at) => resolve(at));

function isProgram(path: string): boolean {
  const found = orElse(() => statSync(path), null);
  return found?.isFile() === true && (found.mode & 0o111) !== 0;
}

/** The interpreter that a script's first line names, also by way of `env`. */
function interpretersOf(script: string): string[] {
  const start = Buffer.alloc(SHEBANG_BYTES);
  orElse(() => {
    const file = openSync(script, "r");
    readSync(file, start);
    closeSync(file);
  }, undefined);
  const [first, ...rest] = /^#! *([^\n\0]*)/.exec(start.toString())?.[1]?.trim().split(/\s+/) ?? [];
  if (!first || !isAbsolute(first)) return [];
  const named = rest.find((word) => !/^-|=/.test(word));
  return basename(first) === "env" && named ? onPath(named) : [first];
}

/** The parts of whatever installed a program: nvm, pyenv, conda, a venv, npm and their like. */
function installationOf(program: string): string[] {
  const modules = ancestorsOf(program).findLast((folder) => basename(folder) === "node_modules");
  if (modules) return [modules];
  const [folder, prefix] = [basename(dirname(program)), dirname(dirname(program))];
  const shared = realPathsOf([homedir(), join(homedir(), ".local"), parse(prefix).root]);
  if (shared.includes(prefix)) return [];
  if (folder === "shims") return [prefix, ...inside(homedir(), VERSION_FILES)];
  if (folder !== "bin") return [];
  const markers = Object.entries(MARKERS).filter(([marker]) => existsSync(join(prefix, marker)));
  const isInstallation = markers.length > 0 || INTERPRETER.test(basename(program));
  return inside(prefix, [...LIBRARIES, ...(isInstallation ? INSTALLED : []), ...markers.flatMap(([, more]) => more)]);
}

/** Whole arguments that are absolute paths, and the values of `--flag=/path`. */
export function pathsNamedIn(args: string[]): string[] {
  return args
    .map((arg) => arg.replace(/^--?[\w-]+=/, ""))
    .filter(
      (path) =>
        isAbsolute(path) && !SANDBOX_OWN.test(resolve(path)) && resolve(path) !== tmpdir() && trace(path) !== null,
    );
}

/** Only paths that exist. */
export function programPaths(program: string, args: string[]): string[] {
  const named = pathsNamedIn(args);
  const paths = new Set([program, ...named]);
  const add = (more: string[]): void => {
    for (const path of more) paths.add(path);
  };
  const isScript = (path: string): boolean => JAVASCRIPT.test(path) || interpretersOf(path).some(isNode);
  const isNode = (path: string): boolean => basename(path) === "node";
  // It grows while it is read: a script leads to its interpreter, which may be a script too.
  const programs = new Set([program, ...named.filter(isProgram)]);
  for (const each of programs) {
    const found = trace(each);
    if (!found) continue;
    // A venv's python is a link, and both of its ends are installations.
    const places = [...found.links.map(({ path }) => path).filter(isProgram), found.real];
    const isManaged = places.some((place) => basename(dirname(place)) === "shims");
    const launched = LAUNCHER.test(basename(each)) ? INTERPRETERS.flatMap(onPath) : [];
    const interpreters = interpretersOf(found.real);
    add([each, ...places.flatMap(installationOf)]);
    if (/^python[\d.]*$/.test(basename(each))) add(pythonPackagesOf(places));
    // A shim is a shell script too, but starts only what its own manager holds.
    if (isManaged) add(interpreters);
    else for (const next of [...interpreters, ...launched, ...places.flatMap(basePythonOf)]) programs.add(next);
  }
  const files = realPathsOf([...programs, ...named]).filter((path) => statSync(path).isFile());
  add(files.filter(isScript).flatMap(nodePackagesOf));
  return [...paths].filter((path) => existsSync(path));
}
