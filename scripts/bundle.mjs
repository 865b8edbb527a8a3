// Bundles the two programs from what tsc has left in dist/. Finding, reading and compiling code is most of a command's time.

import assert from "node:assert";
import { chmodSync, copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { basename, isAbsolute, resolve } from "node:path";
import { build } from "rolldown";

/** Only those go in that every command loads, or that common ones load in many files. Each has its licence. */
const BUNDLED = {
  kysely: "LICENSE",
  zod: "LICENSE",
  jose: "LICENSE.md",
  undici: "LICENSE",
  commander: "LICENSE",
  "big.js": "LICENCE.md",
  "ipaddr.js": "LICENSE",
  canonicalize: "LICENSE",
};
/** Of this library the core needs one small function, and loading the rest would take as long as Node's own start. */
const BOM_READER = { id: "@exodus/bytes/encoding-lite.js", library: /@exodus[\\/]bytes/ };
/** The core may require these. Any other library slows every command, so it is bundled, or imported where it is used. */
const REQUIRED = ["better-sqlite3", "sanitize-filename"];

const isPackage = (id) => !id.startsWith(".") && !isAbsolute(id);

/** Every command loads this and all that it imports, so together they are one file: the core. */
const PROGRAM = resolve("dist/cli/program.js");

const { output: chunks } = await build({
  input: { "cli/main": "dist/cli/main.js", "scripts/main": "dist/scripts/main.js" },
  platform: "node",
  checks: { ineffectiveDynamicImport: false },
  external: (id) => isPackage(id) && !Object.hasOwn(BUNDLED, id.split("/")[0]) && id !== BOM_READER.id,
  treeshake: { moduleSideEffects: [{ test: BOM_READER.library, sideEffects: false }] },
  output: {
    dir: "dist",
    chunkFileNames: "bundle/[name]-[hash].js",
    comments: false,
    minifyInternalExports: false,
    codeSplitting: { groups: [{ name: "core", test: (id) => id === PROGRAM, includeDependenciesRecursively: true }] },
  },
});
const core = chunks.find(({ name }) => name === "core");
const corePath = resolve("dist", core.fileName);
const isRuntime = (id) => id.startsWith("bundle/rolldown-runtime-");
const strays = core.imports.filter((id) => !isBuiltin(id) && !isRuntime(id) && !REQUIRED.includes(id));
assert.deepEqual(strays, [], "every command would load these");

/** An ES module that imports one of Node's own loads all that it could export. CommonJS loads what is used. */
async function asCommonJs(input, external, more = {}) {
  const output = { format: "cjs", strict: true, ...more };
  const [chunk, ...others] = (await build({ input, platform: "node", external, write: false, output })).output;
  assert.deepEqual(others, []);
  return chunk.code;
}

// The core becomes the script that src/cli/code-cache.ts runs. Its name has the hash of its content.
const scriptName = `${basename(corePath, ".js")}.script.js`;
const isLazy = (id) => core.dynamicImports.includes(`bundle/${basename(id)}`);
const code = await asCommonJs(corePath, (id) => isPackage(id) || isLazy(id), {
  minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
});
assert.equal(Buffer.byteLength(code), code.length, "the script is read as Latin-1, so it must be ASCII");
writeFileSync(
  `dist/bundle/${scriptName}`,
  `(function (exports, require, __filename, __import) {${code.replaceAll(/\bimport\((?=")/g, "__import(")}\n})\n`,
);
const outro = `module.exports = exports.runCached(require("node:path").join(__dirname, "${scriptName}"), (id) => import(id));`;
writeFileSync("dist/bundle/core.cjs", await asCommonJs("dist/cli/code-cache.js", isPackage, { outro }));

// The other chunks stay ES modules, as the libraries that they import are, and find the core under its old name.
writeFileSync(
  corePath,
  `import { createRequire } from "node:module";
export const { ${core.exports.join(", ")} } = createRequire(import.meta.url)("./core.cjs");\n`,
);

// A command that needs no other chunk then never starts Node's loader of ES modules.
const isCore = (id) => basename(id) === basename(corePath);
const main = await asCommonJs("dist/cli/main.js", isCore, { paths: () => "../bundle/core.cjs" });
rmSync("dist/cli", { recursive: true });
mkdirSync("dist/cli");
writeFileSync("dist/cli/package.json", '{ "type": "commonjs" }\n');
writeFileSync("dist/cli/main.js", main);

for (const [name, file] of Object.entries(BUNDLED))
  copyFileSync(`node_modules/${name}/${file}`, `dist/bundle/${name}.LICENSE`);
copyFileSync("node_modules/@exodus/bytes/LICENSE", "dist/bundle/exodus-bytes.LICENSE");
for (const program of ["dist/cli/main.js", "dist/scripts/main.js"]) chmodSync(program, 0o755);
