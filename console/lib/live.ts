// Keeps the page current: it follows the node's events, and reads again whatever is on the screen.

import { createParser, type EventSourceMessage } from "eventsource-parser";
import { useEffect, useState } from "react";
import { cache, read, serverUrl } from "./api.js";

/** The node says something every 15 seconds. */
const SILENCE_MS = 40_000;
const RETRY_MS = { first: 500, most: 8000 };
const REST_MS = 250;

let refreshing: "no" | "yes" | "again" = "no";

/** One at a time, and with a rest that grows with the time it took, so that an open console never loads a busy node. */
async function refresh(): Promise<void> {
  const isUnderWay = refreshing !== "no";
  refreshing = "again";
  if (isUnderWay) return;
  while (refreshing === "again") {
    refreshing = "yes";
    const startMs = performance.now();
    await cache.invalidateQueries({ queryKey: ["read"] });
    await new Promise((rested) => setTimeout(rested, Math.max(REST_MS, 4 * (performance.now() - startMs))));
  }
  refreshing = "no";
}

/** Returns when the stream ends. An EventSource could not send the session's secret. */
function listen(after: string, onEvent: (event: EventSourceMessage) => void, signal: AbortSignal): Promise<void> {
  const parser = createParser({ onEvent });
  const feed = new WritableStream<string>({ write: (text) => parser.feed(text) });
  return read(
    serverUrl(["events"], { after }),
    async ({ body }) => body?.pipeThrough(new TextDecoderStream()).pipeTo(feed),
    { signal },
  );
}

/** A hidden tab lets go of its stream, since a browser has only six connections for all of a host's tabs. */
function follow(setLive: (isLive: boolean) => void): () => void {
  let [after, delayMs] = ["", RETRY_MS.first];
  let stream: AbortController | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const close = (): void => {
    clearTimeout(timer);
    stream?.abort();
  };
  const lose = (): void => {
    close();
    setLive(false);
    timer = setTimeout(open, delayMs);
    delayMs = Math.min(2 * delayMs, RETRY_MS.most);
  };
  const hear = ({ event, id = after }: EventSourceMessage): void => {
    [after, delayMs] = [id, RETRY_MS.first];
    clearTimeout(timer);
    timer = setTimeout(lose, SILENCE_MS);
    setLive(true);
    if (event !== "alive") void refresh();
  };
  const open = (): void => {
    close();
    if (document.hidden) return;
    stream = new AbortController();
    const { signal } = stream;
    const end = (): unknown => signal.aborted || lose();
    listen(after, hear, signal).then(end, end);
    timer = setTimeout(lose, SILENCE_MS);
  };
  open();
  document.addEventListener("visibilitychange", open);
  return () => {
    close();
    document.removeEventListener("visibilitychange", open);
  };
}

export function useLive(): boolean {
  const [isLive, setLive] = useState(true);
  useEffect(() => follow(setLive), []);
  return isLive;
}
