// Fails if an import in src/ points up the layers of docs/architecture.md. Biome forbids import circles, but it matches
// only an import's text, in which engine/channel/ and channel/ look alike.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";

const SUBJECTS = "task billing peer customer message file workspace workflow schedule approval audit feed settings";

/** From the top down. Folders on one line do not import each other. */
const LAYERS = [
  "scripts",
  "cli",
  "demo mcp",
  "index.ts",
  "server",
  "api",
  "screen",
  "view",
  "protocol",
  "channel",
  "runtime",
  "engine runner",
  SUBJECTS,
  "store sandbox",
  "base",
  "catalogue",
].map((line) => line.split(" "));

const folderOf = (path) => path.split("/")[0];
const depthOf = (path) => LAYERS.findIndex((folders) => folders.includes(folderOf(path)));
const isIn = (path, folders) => folders.split(" ").includes(folderOf(path));

/** Why the file `from` may not import `to`, if so. */
function faultOf(from, to) {
  if (depthOf(from) < 0) return "its folder has no layer";
  if (/^protocol\/[^/]+\/codec\//.test(from) && /^(store|engine|channel)\/|\/queries\.ts$|^runtime\/(?!codec)/.test(to))
    return "a codec only translates";
  if (/^protocol\/[^/]+\//.test(to) && isIn(from, "protocol") && from !== "protocol/index.ts")
    return from.split("/")[1] === to.split("/")[1] ? null : "one protocol does not import another";
  if (folderOf(from) === folderOf(to)) return null;
  if (isIn(from, SUBJECTS) && isIn(to, SUBJECTS))
    return /\/(types|traits)\.ts$/.test(to) ? null : "subjects share only their types, and the engine joins them";
  if (depthOf(to) <= depthOf(from)) return "imports point down the layers";
  if (isIn(from, "runner") && isIn(to, "store")) return "a runner never touches the store";
  if (isIn(from, "cli demo mcp server") && /^(store|engine)\/|\/queries\.ts$/.test(to))
    return "a face calls operations, and not the engine or the store";
  return null;
}

for (const from of readdirSync("src", { recursive: true }).map((path) => path.replaceAll("\\", "/"))) {
  if (!from.endsWith(".ts") || from.endsWith(".test.ts")) continue;
  for (const [, given] of readFileSync(`src/${from}`, "utf8").matchAll(/\b(?:from|import)[\s(]+"(\.[^"]*)\.js"/g)) {
    const to = `${posix.join(posix.dirname(from), given)}.ts`;
    const fault = faultOf(from, to);
    if (!fault) continue;
    console.error(`src/${from} imports src/${to}: ${fault}`);
    process.exitCode = 1;
  }
}
