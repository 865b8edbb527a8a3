import type { Picture } from "../base/model/call.js";

/** The kinds that models take, by their first bytes in hex. */
const SIGNATURES = {
  "image/png": /^89504e470d0a1a0a0000000d49484452/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
};

/** A file's kind is told by its content. Null if it is no picture that a model takes. */
export function pictureIn(bytes: Uint8Array): Picture | null {
  const start = Buffer.from(bytes.subarray(0, 16)).toString("hex");
  const mediaType = Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
  return mediaType ? { mediaType, bytes } : null;
}
