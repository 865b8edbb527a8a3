// The real programs, an owner whose home folder is full of things to leak, and a network of loopback alone.

import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import which from "which";
import { JOB, LIMITS } from "../../support/job.js";
import { scratch } from "../../support/scratch.js";
import { debian, installed } from "../lab.js";

const PACKAGES = "@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0";
const PROGRAMS = { "claude-code": "claude", codex: "codex", gemini: "gemini" };
const HOSTS = ["*.anthropic.com", "*.claude.com", "chatgpt.com", "*.openai.com", "*.googleapis.com"];
const UNSHARE = process.getuid() === 0 ? ["--net"] : ["--net", "--map-root-user"];
/** The libraries of the clouds would ask their metadata servers for a login. */
const NO_METADATA = { AWS_EC2_METADATA_DISABLED: "true", METADATA_SERVER_DETECTION: "none" };

/** Each run has a network of its own, so any port is free. */
const PORT = 18_080;
export const ENDPOINT = `http://127.0.0.1:${PORT}`;

/** Gives the folder of the programs. Claude Code's install script only puts its binary in place. */
export async function install() {
  if (!which.sync("bwrap", { nothrow: true })) await debian("bubblewrap");
  if (!which.sync("ip", { nothrow: true })) await debian("iproute2");
  await debian("openssl", "zstd");
  const recipe = `npm install --prefix . --ignore-scripts --no-audit --no-fund --loglevel error ${PACKAGES}
    unshare ${UNSHARE.join(" ")} env HOME="$PWD" node node_modules/@anthropic-ai/claude-code/install.cjs`;
  return join(await installed("presets", recipe), "node_modules/.bin");
}

function certificateIn(folder) {
  const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const extensions = ["basicConstraints=CA:FALSE", `subjectAltName=${HOSTS.map((host) => `DNS:${host}`)}`];
  const made = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=endpoint.test".split(
    " ",
  );
  execFileSync("openssl", [...made, "-keyout", key, "-out", cert, ...extensions.flatMap((each) => ["-addext", each])], {
    stdio: "ignore",
  });
  return { path: cert, tls: { key: readFileSync(key, "utf8"), cert: readFileSync(cert, "utf8") } };
}

/**
 * `files` are the owner's, by their paths from the home folder, for which `$HOME` stands in them and in the task. With
 * `viaProxy` the program calls its maker's own hosts, which the endpoint then plays. With `subtask` the task may
 * hire, and a hire gives its `result` after `takesMs`.
 */
export async function runPreset(
  bin,
  preset,
  { files, env = {}, config = {}, description, first = {}, viaProxy, subtask },
) {
  const [home, lab] = [scratch(), scratch()];
  const filled = (value) => (typeof value === "string" ? value : JSON.stringify(value)).replaceAll("$HOME", home);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), filled(content), { mode: 0o700 });
  }
  const { path, tls } = certificateIn(lab);
  const passed = { ...NO_METADATA, ...(viaProxy && { NODE_EXTRA_CA_CERTS: path, CODEX_CA_CERTIFICATE: path }) };
  const running = promisify(execFile)(
    "unshare",
    [
      ...UNSHARE,
      "sh",
      "-c",
      'ip link set lo up && exec "$@"',
      "sh",
      process.execPath,
      join(import.meta.dirname, "run.mjs"),
    ],
    {
      env: { PATH: process.env.PATH, HOME: home, ...(viaProxy && { HTTPS_PROXY: ENDPOINT }), ...passed, ...env },
      maxBuffer: 2 ** 26,
    },
  );
  const job = { ...JOB, description: filled(description), ...(subtask && { mayHire: true }) };
  running.child.stdin.end(
    JSON.stringify({
      preset,
      job,
      subtask,
      tls,
      first: JSON.parse(filled(first)),
      port: PORT,
      key: config.meter ? "meters-key" : null,
      config: {
        program: join(bin, PROGRAMS[preset]),
        args: [],
        env: Object.keys(passed),
        ...JSON.parse(filled(config)),
      },
      limits: { ...LIMITS, maxRunSeconds: 240 },
    }),
  );
  const { outcome, requests, orders } = JSON.parse((await running).stdout);
  return { home, job, outcome, requests, orders, calls: requests.filter(({ isCall }) => isCall) };
}
