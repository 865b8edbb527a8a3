// Runs one of our pure functions on a thread of its own, where the event loop does not wait for it.

import { once } from "node:events";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import { Queue } from "./async.js";
import { NodeError, type Problem } from "./error.js";
import { inPackage } from "./paths.js";

/** It is text so that it is the same in the source, the library and the bundled programs. */
const PROGRAM = `
  const { parentPort, workerData: { url, name, args } } = require("node:worker_threads");
  import(url).then((module) => module[name](...args)).then(
    (value) => parentPort.postMessage({ value }),
    (error) => (error.problem ? parentPort.postMessage({ problem: error.problem }) : Promise.reject(error)),
  );`;

/** One call of a module runs at a time, since each may take hundreds of megabytes. They are freed as its thread ends. */
const queues = new Map<string, Queue>();

/** `module` is the compiled file's path under dist/. The arguments and the result are copied. */
export function callOnThread<Work extends (...args: never[]) => unknown>(
  module: string,
  name: string,
  ...args: Parameters<Work>
): Promise<ReturnType<Work>> {
  const queue = queues.get(module) ?? new Queue();
  queues.set(module, queue);
  return queue.run(async () => {
    const workerData = { url: pathToFileURL(inPackage(`dist/${module}`)).href, name, args };
    const worker = new Worker(PROGRAM, { eval: true, execArgv: [], workerData });
    const [answer] = (await once(worker, "message")) as [{ value: ReturnType<Work> } | { problem: Problem }];
    await worker.terminate();
    if ("problem" in answer) throw new NodeError(answer.problem);
    return answer.value;
  });
}
