import { tryParseJson } from "../base/json.js";
import { iso } from "../base/time.js";
import { readBody } from "../message/queries.js";
import type { MessageRecord } from "../message/types.js";
import type { Db } from "../store/schema.js";
import { explainTo, langFor, type Reader } from "./reader.js";
import type { FullMessageView, MessageView } from "./shapes/index.js";
import { summaryOf, summaryOfMessage } from "./summary.js";

export function viewMessage(
  { taskKey: _key, failures: _failures, signer: _signer, atMs, problem, ...shown }: MessageRecord,
  reader: Reader,
): MessageView {
  return { ...shown, time: iso(atMs), problem: problem && explainTo(reader, problem) };
}

export async function viewFullMessage(db: Db, record: MessageRecord, reader: Reader): Promise<FullMessageView> {
  const { text, content } = await readBody(db, record.id);
  const body = text === null ? null : (tryParseJson(text) ?? text);
  const unwritten = content && content.type !== "update" ? summaryOfMessage(content, langFor(reader)) : null;
  const gist = text === null ? unwritten : await summaryOf({ subject: record.subject, text }, langFor(reader));
  return { ...viewMessage(record, reader), body, gist };
}

export type { FullMessageView, MessageView } from "./shapes/index.js";
