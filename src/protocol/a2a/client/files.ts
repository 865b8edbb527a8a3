// Fetches the files that a result gives by URL, where they lie on the agent's own origin. Any other stays a link.

import { posix } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import mime from "mime/lite";
import { abortAfter } from "../../../base/async.js";
import { isHttpUrl } from "../../../base/names.js";
import { MINUTE_MS } from "../../../base/time.js";
import { MAX_FILES } from "../../../file/files.js";
import type { Part } from "../codec/answer.js";
import { moved } from "../codec/card-url.js";
import type { Agent, Connection } from "./connection.js";

/** For all the files of one result. */
const FETCH_MS = 2 * MINUTE_MS;
/** What a file's name and type may add to the message. */
const LABEL_BYTES = 500;

export interface Room {
  maxFileBytes: number;
  /** What the message may still grow by. */
  spareBytes: number;
}

function nameOf(url: string, mediaType: string): string {
  const name = percentDecoded(posix.basename(new URL(url).pathname)).slice(-100) || "file";
  const extension = posix.extname(name) ? null : mime.getExtension(mediaType);
  return extension ? `${name}.${extension}` : name;
}

/** Puts the bytes into `parts`. A file that cannot be had, or does not fit, stays a link, so that the result is never lost. */
export async function fetchFiles(
  parts: Part[],
  agent: Agent,
  connection: Connection,
  room: Room,
  stop: AbortSignal,
): Promise<void> {
  const { origin } = new URL(agent.url);
  const inline = parts.flatMap(({ raw }) => raw ?? []);
  const inlineBytes = inline.reduce((sum, raw) => sum + Buffer.byteLength(raw, "base64"), 0);
  // Base64 takes four bytes for three.
  let bytesLeft = Math.min(
    room.maxFileBytes - inlineBytes,
    Math.floor(((room.spareBytes - MAX_FILES * LABEL_BYTES) * 3) / 4),
  );
  let filesLeft = MAX_FILES - inline.length;
  const signal = abortAfter(stop, FETCH_MS);
  for (const part of parts) {
    const given = part.url && URL.canParse(part.url, agent.url) ? new URL(part.url, agent.url).href : "";
    const url = isHttpUrl(given) && moved(given, agent.binding.namedOrigin, origin);
    if (!url || new URL(url).origin !== origin) continue;
    part.url = url;
    if (filesLeft-- <= 0 || bytesLeft <= 0 || signal.aborted) continue;
    const get = () =>
      connection.exchange({
        url,
        text: null,
        headers: {},
        asBytes: true,
        maxReplyBytes: bytesLeft,
        signal,
        keepWaiting: async () => true,
      });
    let { outcome, response } = await get();
    const mayPass = outcome === "sent" ? !response?.bytes && !response?.isOversized : outcome !== "refused";
    if (mayPass && !signal.aborted) ({ response } = await get());
    if (response?.status !== 200 || !response.bytes) continue;
    const mediaType = part.mediaType ?? response.contentType?.split(";")[0]?.slice(0, 100) ?? "";
    const filename = part.filename ?? nameOf(url, mediaType);
    bytesLeft -= response.bytes.length;
    delete part.url;
    Object.assign(part, { raw: Buffer.from(response.bytes).toString("base64"), filename, mediaType });
  }
}
