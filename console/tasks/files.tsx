import type { ReactNode } from "react";
import { urlOf } from "../lib/api.js";
import { whichTask } from "../lib/place.js";
import type { Task } from "../lib/types.js";
import { fileSize } from "../lib/words.js";
import { Download } from "../parts/download.js";

/** Without a task they are only named, as those of a message that has not been let in. */
export function Files({ of, task }: { of: Task["files"]; task: Parameters<typeof whichTask>[0] | null }): ReactNode {
  return (
    <ul className="files">
      {of.map(({ name, sizeBytes, sha256 }) => (
        <li key={name}>
          {task ? (
            <Download
              url={urlOf(["tasks", task.taskId, "files", sha256], whichTask(task))}
              name={name}
              label={name}
              look="link"
            />
          ) : (
            <bdi>{name}</bdi>
          )}{" "}
          <small>{fileSize(sizeBytes)}</small>
        </li>
      ))}
    </ul>
  );
}
