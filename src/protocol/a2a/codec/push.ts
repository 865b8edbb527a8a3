// Push notifications: where a requester wants them, and what is posted there.

import { A2A_CONTENT_TYPE, StreamResponse, TaskPushNotificationConfig } from "@a2a-js/sdk";
import { V03PushNotificationSerializer } from "@a2a-js/sdk/compat/v0_3/server";
import { fail } from "../../../base/error.js";
import { type JsonObject, wellFormed } from "../../../base/json/json.js";
import { isHttpUrl } from "../../../base/names.js";
import type { GivenFile } from "../../../file/types.js";
import type { Push, Written } from "../../../message/envelope.js";
import type { Task } from "../../../task/types.js";
import { idFrom, JSON_TYPE } from "./names.js";
import { writeArtifacts, writeTask } from "./state.js";

const MAX_CONFIG_LENGTH = 10_000;

/** One with no id gets the same id each time, so that a repeated call adds nothing. */
export function readPush(config: TaskPushNotificationConfig, taskId: string, version: string): Push {
  const { url, token, authentication } = config;
  if (typeof url !== "string" || !isHttpUrl(url)) fail("url_invalid");
  const headers = {
    ...(token && { "X-A2A-Notification-Token": token }),
    ...(authentication?.credentials && {
      Authorization: `${authentication.scheme || "Bearer"} ${authentication.credentials}`,
    }),
  };
  if (!Object.values(headers).every((value) => typeof value === "string" && /^[\x20-\x7e]+$/.test(value)))
    fail("credential_invalid", { field: "token, authentication" });
  const id = config.id || idFrom(taskId, url);
  const given = TaskPushNotificationConfig.toJSON({ ...config, id, taskId }) as JsonObject;
  if (JSON.stringify(given).length > MAX_CONFIG_LENGTH) fail("push_too_long", { limit: MAX_CONFIG_LENGTH });
  return { id, url, headers, version, given, contentType: version === "1.0" ? A2A_CONTENT_TYPE : JSON_TYPE };
}

export function writeUpdate(task: Task, files: GivenFile[], { version }: Push): Written {
  const update = wellFormed({ task: writeTask(task, writeArtifacts(task, files)) });
  if (version === "1.0") return { subject: null, text: JSON.stringify(update) };
  return { subject: null, text: new V03PushNotificationSerializer().serialize(StreamResponse.fromJSON(update)).body };
}
