import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ImapFlow } from "imapflow";
import { createTransport } from "nodemailer";
import { scratch } from "./support.mjs";

/** Linux counts a process's time in hundredths of a second. */
const TICK_MS = 10;

/** The process ids of a lab's two masters. */
export function serversIn(folder) {
  const pidIn = (path) => Number(readFileSync(join(folder, path), "utf8"));
  return { Postfix: pidIn("queue/pid/master.pid"), Dovecot: pidIn("run/master.pid") };
}

/** The fields of /proc/PID/stat from the third on, or none if the process has just ended. */
function statOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ").map(Number);
  } catch {
    return [];
  }
}

/** The CPU time of a process and its children, both those that run and those that have ended. */
export function cpuMs(pid) {
  const all = readdirSync("/proc").filter(Number).map(statOf);
  const family = [statOf(pid), ...all.filter(([, parent]) => parent === pid)];
  return TICK_MS * family.flatMap((fields) => fields.slice(11, 15)).reduce((sum, ticks) => sum + ticks, 0);
}

/** Runs `work` with Postfix and Dovecot on loopback, and a mailbox for each name. It needs root. */
export async function withMailLab(names, work) {
  const folder = scratch();
  const env = { ...process.env, MAIL_LAB_USERS: names.map((name) => `${name}@${name}.test`).join(" ") };
  const control = (verb) => execFileSync("bash", ["scripts/mail-lab.sh", verb, folder], { env, encoding: "utf8" });
  try {
    const { host, ports, users, ...lab } = JSON.parse(control("up"));
    const ca = readFileSync(lab.ca, "utf8");
    const boxes = users.map(({ user, password }) => {
      const login = { host, secure: true, tls: { ca }, auth: { user, pass: password } };
      return {
        address: user,
        account: {
          address: user,
          password,
          ca,
          smtp: `smtps://${host}:${ports.smtps}`,
          imap: `imaps://${host}:${ports.imaps}`,
        },
        smtp: (maxConnections) =>
          createTransport({ ...login, port: ports.smtps, pool: true, maxConnections, maxMessages: 1e6 }),
        async imap() {
          const client = new ImapFlow({ ...login, port: ports.imaps, logger: false, disableAutoIdle: true });
          await client.connect();
          await client.mailboxOpen("INBOX");
          return client;
        },
      };
    });
    await work(boxes, folder);
  } finally {
    control("down");
  }
}
