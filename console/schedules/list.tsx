import type { ReactNode } from "react";

export function SchedulesPage(): ReactNode {
  return null;
}
