import { type RefObject, useEffect, useRef } from "react";

/** For the start of a list. When its page is turned, the reader and the keyboard go back there. */
export function useTurned<Start extends HTMLElement>(page: number): RefObject<Start | null> {
  const [start, shown] = [useRef<Start>(null), useRef(page)];
  useEffect(() => {
    const isTurned = shown.current !== page;
    shown.current = page;
    // A filter also leads to the first page, and its reader may still be typing.
    if (!isTurned || document.activeElement?.matches("input, select")) return;
    start.current?.focus({ preventScroll: true });
    start.current?.parentElement?.scrollIntoView({ block: "start" });
  }, [page]);
  return start;
}
