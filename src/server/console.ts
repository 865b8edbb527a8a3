// The console's files, as the build left them in the package.

import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { inPackage } from "../base/paths.js";

const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

/** Its own files and its own API, and no string that becomes markup or code. */
const POLICY = [
  "default-src 'none'",
  ...["script-src", "style-src", "connect-src"].map((kind) => `${kind} 'self'`),
  // A report's pictures come inside its outline.
  "img-src 'self' data:",
  ...["base-uri", "form-action", "frame-ancestors", "trusted-types"].map((kind) => `${kind} 'none'`),
  "require-trusted-types-for 'script'",
].join("; ");

/** An asset's name has its hash, so it never changes. Null if there is no such file. */
export async function consoleFile(asset: string | null): Promise<Response | null> {
  const name = asset === null ? "index.html" : `assets/${asset}`;
  const type = /^[\w-]+\.\w+$/.test(asset ?? name) && TYPES[extname(name)];
  const content = type && (await readFile(inPackage(`dist/console/${name}`)).catch(() => null));
  if (!content) return null;
  return new Response(content, {
    headers: {
      "Content-Type": `${type}; charset=utf-8`,
      "Cache-Control": asset === null ? "no-cache" : "max-age=31536000, immutable",
      "Content-Security-Policy": POLICY,
      "X-Content-Type-Options": "nosniff",
      "Referrer-Policy": "same-origin",
      "Cross-Origin-Opener-Policy": "same-origin",
    },
  });
}
