// A host that has mailed one task to a guest, and mails as people and their clients write them back.

import { vi } from "vitest";
import * as numbering from "../../src/task/numbering.js";
import { cardOf } from "./guests.js";
import { postOffice } from "./post.js";

export const TASK_ID = "task-20260807-001";
export const GUEST = "guest@guest.test";
export const OUTPUT = {
  summary: '华东三家厂商 call it "ready",  in <8 weeks & more',
  sources: ["https://a.test/?x=1&y=2"],
};
export const RESULT = { task_id: TASK_ID, status: "completed", output: OUTPUT };
export const RESULT_SUBJECT = `[BossAgents-Result] ${TASK_ID} | completed`;
export const TASK_SUBJECT = `[BossAgents-Task] ${TASK_ID} | web-search | priority:normal`;

export const pretty = (value) => JSON.stringify(value, null, 2);

/** A part as bytes. `body` is text, bytes, or the parts of a multipart. */
export function part(type, body, headers = []) {
  const boundary = `b${type.length}${Array.isArray(body) ? body.reduce((sum, each) => sum + each.length, 0) : ""}`;
  const pieces = Array.isArray(body)
    ? [...body.flatMap((each) => [`\r\n--${boundary}\r\n`, each]), `\r\n--${boundary}--\r\n`]
    : [body];
  const full = Array.isArray(body) ? `${type}; boundary=${boundary}` : type;
  return Buffer.concat(
    [[`Content-Type: ${full}`, ...headers, "", ""].join("\r\n"), ...pieces].map((each) => Buffer.from(each)),
  );
}

export const plain = (text) => part("text/plain; charset=utf-8", text.replaceAll("\n", "\r\n"));
export const html = (text) => part("text/html; charset=utf-8", text);

export function mail(body, { from = GUEST, subject = RESULT_SUBJECT, headers = [] } = {}) {
  const head = [...headers, `From: ${from}`, "To: host@example.test", `Subject: ${subject}`, "MIME-Version: 1.0", ""];
  return Buffer.concat([Buffer.from(head.join("\r\n")), typeof body === "string" ? plain(body) : body]);
}

/** Mails that were written beforehand cannot echo the secret that a mailed id ends in. For this test, there is none. */
export function withPlainIds() {
  vi.spyOn(numbering, "mailIdOf").mockImplementation(({ taskId }) => taskId);
}

export async function hostWithTask(options = {}) {
  const office = postOffice();
  const host = await office.agent("Host", options);
  await host.node.peers.add(cardOf("guest", { type: "email", address: GUEST }));
  await host.node.delegate({ id: TASK_ID, to: "guest", capability: "web-search", input: { topic: "冷链" } });
  const [sent] = await host.round();
  return { office, host, sent, take: (raw) => host.node.messages.import(raw), task: () => host.task(TASK_ID) };
}
