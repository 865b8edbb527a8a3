// Where Node and Python find the packages that a script imports.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { ancestorsOf, inside, isWithin, orElse, realPathsOf } from "./paths.js";

const textOf = (path: string): string => orElse(() => readFileSync(path, "utf8"), "");

function entriesOf(folder: string, pattern: RegExp): string[] {
  const names = orElse(() => readdirSync(folder), []).filter((name) => pattern.test(name));
  return inside(folder, names);
}

/** Undefined if its package.json does not say. */
function publishedBy(root: string): string[] | undefined {
  const listed = orElse(() => inside(root, JSON.parse(textOf(join(root, "package.json"))).files), undefined);
  return listed?.filter((path) => resolve(path) !== root && isWithin(path, root));
}

/** `npm link` and workspaces leave a package in its project's folder. Its hidden files, such as .env, are no part of it. */
function linkedInto(modules: string): string[] {
  const linksIn = (folder: string): string[] =>
    orElse(() => readdirSync(folder, { withFileTypes: true }), []).flatMap((entry) => {
      if (entry.isSymbolicLink()) return join(folder, entry.name);
      return entry.name.startsWith("@") ? linksIn(join(folder, entry.name)) : [];
    });
  const [own = modules] = realPathsOf([modules]);
  return realPathsOf(linksIn(modules))
    .filter((root) => !isWithin(root, own) && !isWithin(homedir(), root) && existsSync(join(root, "package.json")))
    .flatMap((root) => [
      ...inside(root, ["package.json", "node_modules"]),
      ...(publishedBy(root) ?? entriesOf(root, /^[^.]/)),
    ]);
}

/** The modules that Node would find from a script, and the files that its own package publishes. */
export function nodePackagesOf(script: string): string[] {
  const folders = ancestorsOf(script);
  const modules = folders.map((folder) => join(folder, "node_modules"));
  const root = folders.find((folder) => existsSync(join(folder, "package.json")));
  const own = root === undefined ? [] : [join(root, "package.json"), ...(publishedBy(root) ?? [])];
  return [...modules, ...modules.flatMap(linkedInto), ...own];
}

/** A venv names the Python that it was made from, and may hold a copy of it in place of a link. */
export function basePythonOf(python: string): string[] {
  const home = /^home *= *(.+?)\s*$/m.exec(textOf(join(dirname(dirname(python)), "pyvenv.cfg")))?.[1];
  return home && isAbsolute(home) ? inside(home, ["python3", "python"]) : [];
}

/**
 * An editable install leaves a package in its project's folder, and names that in a .pth file or, with setuptools, in a
 * finder. Of such a folder, only the modules and the packages are taken.
 */
function editableIn(sitePackages: string): string[] {
  const isCode = (path: string): boolean => path.endsWith(".py") || existsSync(join(path, "__init__.py"));
  const added = entriesOf(sitePackages, /\.pth$/).flatMap((file) => textOf(file).split(/\r?\n/).filter(isAbsolute));
  const mapped = entriesOf(sitePackages, /^__editable__.*_finder\.py$/)
    .flatMap((file) => [...(/^MAPPING.*/m.exec(textOf(file))?.[0] ?? "").matchAll(/: '(\/[^']+)'/g)])
    .flatMap(([, path = ""]) => [path, `${path}.py`]);
  return [...added.flatMap((folder) => entriesOf(folder, /^[^.]/)), ...mapped].filter(isCode);
}

/** What these interpreters import from outside their installations: editable installs, and `pip install --user`. */
export function pythonPackagesOf(pythons: string[]): string[] {
  const versionsIn = (prefix: string): string[] => entriesOf(join(prefix, "lib"), /^python/);
  const ofUser = versionsIn(join(homedir(), ".local"));
  // A shim stands for every version that its manager holds.
  const prefixes = pythons
    .map((python) => dirname(dirname(python)))
    .flatMap((up) => [up, ...entriesOf(join(up, "versions"), /./)]);
  const sites = [...ofUser, ...prefixes.flatMap(versionsIn)].map((version) => join(version, "site-packages"));
  return [...ofUser, join(homedir(), "Library", "Python"), ...sites.flatMap(editableIn)];
}
