// What the pages need to know of a run's steps.

import type { ItemView, StepView } from "../../src/view/shapes/index.js";

export const isDone = ({ status }: ItemView): boolean => status === "completed" || status === "skipped";

/** What a retry takes up. */
export const hasFailed = ({ status }: ItemView): boolean => status === "failed" || status === "cancelled";

/** Each list gives way to its items, which are what has a task or a question. */
export const withItems = (steps: StepView[]): ItemView[] => steps.flatMap((step) => step.list?.items ?? [step]);

export type Asking = ItemView & { question: NonNullable<ItemView["question"]> };

export const isAsking = (step: ItemView): step is Asking => step.waitingFor === "answer" && step.question !== null;

export const questionsIn = (steps: StepView[]): Asking[] => withItems(steps).filter(isAsking);

/** The steps that need this one, directly or by way of others, in the file's order. */
export function following(steps: StepView[], id: string): StepView[] {
  const reached = new Set([id]);
  for (const each of reached) for (const { stepId, needs } of steps) if (needs.includes(each)) reached.add(stepId);
  return steps.filter(({ stepId }) => stepId !== id && reached.has(stepId));
}
