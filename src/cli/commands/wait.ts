// Waiting for a task, for `delegate --wait` and `task wait`, and the progress that any wait shows.

import type { TaskScope } from "../../api/tasks/resolve.js";
import { seconds } from "../../base/arguments.js";
import { SECOND_MS } from "../../base/time.js";
import { whileListening } from "../../server/waiting.js";
import type { EventView } from "../../view/event.js";
import { hasEnded, type TaskView } from "../../view/task.js";
import { EXIT, type Shell } from "../shell.js";

const MAX_TIMEOUT_SECONDS = 1e9;

export function timeoutMsOf(given: string | undefined): number | undefined {
  return given === undefined ? undefined : seconds("--timeout", given, MAX_TIMEOUT_SECONDS) * SECOND_MS;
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
  options: TaskScope & { timeoutMs?: number },
): Promise<void> {
  const { tasks } = await shell.node();
  const { shortId, whatWaits } = await import("../../screen/index.js");
  const task = await withProgress(shell, (signal, onEvent) => tasks.wait(id, { ...options, signal, onEvent }));
  shell.exitCode = exitCodeOf(task);
  const advice = whatWaits(shell, task) ?? shell.say("stillOpen", { id: shortId(task.taskId) });
  await shell.print(task, (screens) =>
    screens.paragraphs(
      screens.taskHeading(shell, task),
      screens.taskOutcome(shell, task),
      shell.exitCode === EXIT.unfinished && advice,
    ),
  );
}
