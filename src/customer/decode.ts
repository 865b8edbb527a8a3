// A file's text, a piece at a time, so that its size decides neither the memory it takes nor how long others wait.

import { isAscii } from "node:buffer";
import { setImmediate } from "node:timers/promises";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { guessText } from "../base/encoding.js";
import { fail, messageOf } from "../base/error.js";

/** A Blob from `fs.openAsBlob` stays on the disk. */
export type DataFile = Uint8Array | Blob;

const READ_BYTES = 262_144;
const PIECE_BYTES = 16_384;
const SAMPLE_BYTES = 262_144;
/** Bytes that are not ASCII, with the neighbours that may belong to their characters or their word. */
const FOREIGN = /[A-Za-z]?(?:[\x80-\xff][0-~]?)+/g;

function sizeOf(file: DataFile): number {
  return file instanceof Blob ? file.size : file.length;
}

export async function bytesOf(file: DataFile, start: number, end: number): Promise<Buffer> {
  if (!(file instanceof Blob)) return Buffer.from(file.subarray(start, end));
  const reading = file.slice(start, end).arrayBuffer();
  return Buffer.from(await reading.catch((error: unknown) => fail("data_unreadable", { detail: messageOf(error) })));
}

async function* piecesOf(file: DataFile): AsyncGenerator<Buffer> {
  for (let start = 0; start < sizeOf(file); start += READ_BYTES) {
    const bytes = await bytesOf(file, start, start + READ_BYTES);
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
      yield bytes.subarray(at, at + PIECE_BYTES);
      await setImmediate();
    }
  }
}

/** What tells one encoding from another may stand anywhere in the file. No character has a byte below 0x30 inside it. */
async function sampleOf(file: DataFile): Promise<Buffer> {
  let [sample, rest] = ["", Buffer.alloc(0)];
  const take = (bytes: Buffer): void => {
    if (!isAscii(bytes)) sample += ` ${bytes.toString("latin1").match(FOREIGN)?.join(" ")}`;
  };
  for await (const piece of piecesOf(file)) {
    const bytes = Buffer.concat([rest, piece]);
    const end = bytes.findLastIndex((byte) => byte < 0x30) + 1;
    take(bytes.subarray(0, end));
    rest = bytes.subarray(end);
    if (isAscii(rest)) rest = rest.subarray(-1);
    if (sample.length + rest.length > SAMPLE_BYTES) return Buffer.from(sample, "latin1");
  }
  take(rest);
  return Buffer.from(sample, "latin1");
}

/** `label` names it, as the WHATWG standard does. */
export async function encodingOf(file: DataFile, label?: string): Promise<string> {
  const marked = getBOMEncoding(await bytesOf(file, 0, 3));
  const sample = marked || label !== undefined ? Buffer.alloc(0) : await sampleOf(file);
  const { encoding } = (await guessText(sample, label)) ?? fail("encoding_unclear");
  return marked ?? encoding;
}

export async function* decoded(file: DataFile, encoding: string): AsyncGenerator<string> {
  const { TextDecoder: Decoder } = await import("@exodus/bytes/encoding.js");
  const decoder = new Decoder(encoding, { fatal: true });
  const decode = (bytes?: Buffer): string => {
    try {
      const text = decoder.decode(bytes, { stream: bytes !== undefined });
      return text.includes("\0") ? fail("encoding_unclear") : text;
    } catch {
      return fail("encoding_unclear");
    }
  };
  for await (const piece of piecesOf(file)) yield decode(piece);
  yield decode();
}
