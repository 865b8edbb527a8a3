// All that the node answers by HTTP: each protocol's endpoints, and those for whoever operates it.

import { fail } from "../../base/error.js";
import { admitToken, ipAddressOf, presentedKey } from "../../channel/http/authenticate.js";
import { endpoint } from "../../channel/http/receive.js";
import type { Context } from "../../runtime/context.js";
import type { Endpoint } from "../../runtime/endpoint.js";
import { giveHealth, Metrics } from "./monitoring.js";

export async function endpointsOf(context: Context, draining?: AbortSignal): Promise<Endpoint[]> {
  const metrics = new Metrics(context);
  return [
    ...(await Promise.all(context.protocols.all.map((protocol) => protocol.endpoints()))).flat(),
    endpoint("GET", "/healthz", () => giveHealth(context, draining)),
    endpoint("GET", "/metrics", async (call) => {
      const ipAddress = await ipAddressOf(context, call);
      const { customerId } = await admitToken(context, "/metrics", presentedKey(call), ["token"], ipAddress);
      return customerId === null ? metrics.give() : fail("token_out_of_scope");
    }),
  ].map((each) => metrics.counted(each));
}
