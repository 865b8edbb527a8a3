import type { ReactNode } from "react";
import { read } from "../lib/api.js";
import { Button } from "./forms.js";

/** Long enough for the browser to have begun saving it. */
const KEPT_MS = 60_000;

async function save(url: string, name: string): Promise<void> {
  // A blob has this page's origin, so it must not have a type that a browser would show.
  const bytes = new Blob([await read(url, (response) => response.blob())], { type: "application/octet-stream" });
  const href = URL.createObjectURL(bytes);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/** A link cannot carry the session's secret, so the page fetches the file, and hands it to the browser. */
export function Download(props: { url: string; name: string; label: string; look?: string }): ReactNode {
  return <Button label={props.label} look={props.look} act={() => save(props.url, props.name)} />;
}
