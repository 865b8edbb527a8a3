// The loopback URL at which a program reaches its task's tools, with a key that is good for this attempt alone.
// A sandbox without the network is shown a single port, so a run that has a meter shares that one's.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import type { JsonLimits } from "../../base/json/json.js";
import type { Meter } from "../meter/meter.js";
import type { TaskAccess } from "../runner.js";
import type { TaskTool } from "../tools.js";

const PATH = "/task";
const MAX_CONNECTIONS = 128;

export async function openPort(
  tools: () => Promise<TaskTool[]>,
  limits: JsonLimits,
  meter: Meter | null,
): Promise<TaskAccess & { close(): void }> {
  const key = `ert_${randomBytes(32).toString("base64url")}`;
  const listener: RequestListener = (request, response) => {
    const [path = ""] = (request.url ?? "").slice(PATH.length).split("?");
    // Most programs never call, so what answers is loaded only now.
    import("./routes.js")
      .then(async ({ answer }) => answer({ tools: await tools(), key, limits }, path, request, response))
      .catch(() => response.destroy());
  };
  if (meter) {
    meter.mount(PATH, listener);
    return { url: meter.origin + PATH, key, close() {} };
  }
  const server = Object.assign(createServer(listener), { maxConnections: MAX_CONNECTIONS });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${PATH}`,
    key,
    close: () => server.close().closeAllConnections(),
  };
}
