import type { ReactNode } from "react";

export function WebhookPage(_props: { id: string }): ReactNode {
  return null;
}
