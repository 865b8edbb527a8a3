import type { ReactNode } from "react";

export function Bots(): ReactNode {
  return null;
}
