import type { ReactNode } from "react";

export function SchedulePage(_props: { id: string }): ReactNode {
  return null;
}
