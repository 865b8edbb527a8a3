import { useEffect, useState } from "react";

const SETTLING_MS = 700;

/** False for a card that has just come, or moved up, since it may lie under a click that was meant for another. */
export function useSettled(position: number): boolean {
  const [settledAt, setSettledAt] = useState<number | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => setSettledAt(position), SETTLING_MS);
    return () => clearTimeout(timer);
  }, [position]);
  return settledAt === position;
}
