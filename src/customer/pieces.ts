// A file, a piece at a time, so that its size decides neither the memory it takes nor how long others wait.

import { setImmediate } from "node:timers/promises";
import { fail, messageOf } from "../base/error.js";

/** A Blob from `fs.openAsBlob` stays on the disk. */
export type DataFile = Uint8Array | Blob;

const READ_BYTES = 262_144;
const PIECE_BYTES = 16_384;

export function sizeOf(file: DataFile): number {
  return file instanceof Blob ? file.size : file.length;
}

export async function bytesOf(file: DataFile, start: number, end: number): Promise<Buffer> {
  if (!(file instanceof Blob)) return Buffer.from(file.subarray(start, end));
  const reading = file.slice(start, end).arrayBuffer();
  return Buffer.from(await reading.catch((error: unknown) => fail("data_unreadable", { detail: messageOf(error) })));
}

export async function* piecesOf(file: DataFile): AsyncGenerator<Buffer> {
  for (let start = 0; start < sizeOf(file); start += READ_BYTES) {
    const bytes = await bytesOf(file, start, start + READ_BYTES);
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
      yield bytes.subarray(at, at + PIECE_BYTES);
      await setImmediate();
    }
  }
}
