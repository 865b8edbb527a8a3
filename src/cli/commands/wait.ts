// Waiting for a task, for `delegate --wait` and `task wait`, and the progress that any wait shows.

import { inputOf } from "../../api/operation.js";
import { OPERATIONS } from "../../api/operations.js";
import type { TaskScope } from "../../api/tasks/resolve.js";
import { whileListening } from "../../server/waiting.js";
import { hasEnded } from "../../task/task.js";
import type { EventView, TaskView } from "../../view/shapes/index.js";
import { EXIT, type Shell } from "../shell.js";

/** Before anything is sent. */
export function checkTimeout(timeout: string | number | undefined): void {
  inputOf(OPERATIONS["tasks.wait"], { id: "", timeout });
}

function exitCodeOf({ status, waitingFor, bill }: TaskView): number {
  if (waitingFor || bill?.status === "pending" || !hasEnded({ status })) return EXIT.unfinished;
  return status === "completed" ? EXIT.done : EXIT.failed;
}

/** Listens, and shows events, while `wait` runs. Ctrl+C aborts its signal. */
export async function withProgress<T>(
  shell: Shell,
  wait: (signal: AbortSignal, progress: (event: EventView, who?: string) => void) => Promise<T>,
): Promise<T> {
  const node = await shell.node();
  const { eventLine } = await import("../../screen/index.js");
  const progress = (event: EventView, who: string = ""): void => shell.aside(eventLine(event, who));
  const over = new AbortController();
  // What keeps a task from moving is often not an event of the task: the mailbox is down, or an answer is not believed.
  const following = node.follow((event) => event.taskId === null && !event.runId && progress(event), {
    signal: over.signal,
  });
  const signal = shell.interruption();
  return whileListening(node, () => wait(signal, progress)).finally(() => {
    over.abort();
    return following;
  });
}

export async function waitForTask(
  shell: Shell,
  id: string,
  options: TaskScope & { timeout?: string | number },
): Promise<void> {
  const { tasks } = await shell.node();
  const { shortId, whatWaits } = await import("../../screen/index.js");
  const task = await withProgress(shell, (signal, onEvent) => tasks.wait(id, { ...options, signal, onEvent }));
  shell.exitCode = exitCodeOf(task);
  const advice = whatWaits(shell, task) ?? shell.say("stillOpen", { id: shortId(task.taskId) });
  await shell.print(task, (screens) => [
    screens.taskHeading(shell, task),
    screens.taskOutcome(shell, task),
    shell.exitCode === EXIT.unfinished && advice,
  ]);
}
