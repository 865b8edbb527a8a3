// Other people's programs, installed once at the versions that the tests name.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

const LAB = process.env.INTEROP_LAB ?? join(homedir(), ".cache", "errandry-interop");

/** Runs the shell script `recipe` in a new folder, unless it has already filled one, and gives that folder. */
export async function installed(name, recipe) {
  const folder = join(LAB, `${name}-${createHash("sha256").update(recipe).digest("hex").slice(0, 8)}`);
  mkdirSync(LAB, { recursive: true });
  const once = `[ -e "$0/.installed" ] && exit; rm -rf "$0"; mkdir "$0"; cd "$0"\n${recipe}\ntouch "$0/.installed"`;
  await promisify(execFile)("flock", [`${folder}.lock`, "bash", "-euc", once, folder], { maxBuffer: 2 ** 26 });
  return folder;
}

/** The interpreter of an environment that has the packages of a requirements file. uv installs many times faster than pip. */
export async function python(requirements) {
  const uv = await installed("uv", "python3 -m pip install --quiet --target . uv==0.14.0");
  const recipe = `cat >requirements.txt <<'END'\n${readFileSync(requirements, "utf8")}\nEND
    "${uv}/bin/uv" venv --quiet --python python3 env
    "${uv}/bin/uv" pip install --quiet --system-certs --python env --requirements requirements.txt`;
  return join(await installed("python", recipe), "env/bin/python");
}

/** Installs those of Debian's programs that are missing. It needs root then. */
export async function debian(...programs) {
  const recipe = `for program; do command -v "$program" || { apt-get update && apt-get install --yes --no-install-recommends "$program"; }; done`;
  mkdirSync(LAB, { recursive: true });
  await promisify(execFile)("flock", [join(LAB, "apt.lock"), "bash", "-euc", recipe, "bash", ...programs], {
    env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
  });
}
