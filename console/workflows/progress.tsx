// How far a list has come, and the way to a step's task or to its items.

import type { ReactNode } from "react";
import type { ItemView, StepView } from "../../src/view/shapes/index.js";
import { setFilter, taskLink, useLocation } from "../lib/location.js";
import { figure, say } from "../lib/words.js";

type List = NonNullable<StepView["list"]>;

/** An item that was skipped is done. */
export function doneOf({ count, completed, skipped }: List): string {
  return count === null ? "" : `${figure(completed + skipped)} / ${figure(count)}`;
}

export function exceptionsOf({ failed, skipped }: List): string[] {
  return [
    ...(failed > 0 ? [say("itemsFailed", { count: figure(failed) })] : []),
    ...(skipped > 0 ? [say("itemsSkipped", { count: figure(skipped) })] : []),
  ];
}

/** Its figures stand beside it in words. */
export function ListBar({ list: { count, completed, skipped, failed } }: { list: List }): ReactNode {
  return (
    <span className="progress" aria-hidden>
      {Object.entries({ good: completed, plain: skipped, bad: failed }).map(
        ([tone, part]) =>
          part > 0 && <i key={tone} className={tone} style={{ width: `${(100 * part) / (count ?? part)}%` }} />,
      )}
    </span>
  );
}

export const anchorOf = (stepId: string): string => `list-${stepId}`;

/** The open list is in the URL, so it is still open after a look at an item's task. */
export function OpenList({ stepId, look, children }: { stepId: string; look?: string; children: string }): ReactNode {
  const isOpen = useLocation().query.list === stepId;
  const open = (): void => {
    if (!isOpen) setFilter({ list: stepId, items: null });
    // The page is too short to be scrolled there until the items have been drawn.
    requestAnimationFrame(() => {
      const list = document.getElementById(anchorOf(stepId));
      list?.querySelector("button")?.focus({ preventScroll: true });
      list?.scrollIntoView();
    });
  };
  return (
    <button type="button" className={look} onClick={open}>
      {children}
    </button>
  );
}

export function StepName({ step }: { step: ItemView & Partial<StepView> }): ReactNode {
  const { stepId, taskId, list } = step;
  if (list?.count)
    return (
      <OpenList stepId={stepId} look="link name">
        {stepId}
      </OpenList>
    );
  return taskId ? (
    <a className="name" href={taskLink({ taskId, role: "requester" })}>
      {stepId}
    </a>
  ) : (
    <span className="name">{stepId}</span>
  );
}
