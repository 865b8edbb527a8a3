import { execFileSync } from "node:child_process";

/** Some tests run the compiled program, and must never run a stale one. */
export default function build() {
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
}
