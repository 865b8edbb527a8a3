// The demo's agent that hires: it has each half of a document summarised by a peer, and joins the two.

import { asText } from "../base/json/json.js";
import type { Provider } from "../runner/runner.js";
import { prose } from "./summarise.js";

/** Of the task's budget, for each half. The rest is for the editor's own tokens. */
const SHARE = 1 / 3;

/** `orders` are what it asks for, of the first half and of the second. */
export function editor(orders: [string, string]): Provider {
  return async ({ input }, _signal, task) => {
    const blocks = prose(asText(input)).filter(Boolean);
    const middle = Math.ceil(blocks.length / 2);
    const { peers, maxBudget } = await task.peers();
    const terms = { to: peers[0]?.agentId, budget: Number((maxBudget * SHARE).toFixed(2)) };
    const halves = await Promise.all(
      [blocks.slice(0, middle), blocks.slice(middle)].map((half, index) =>
        task.hire({ ...terms, description: orders[index], input: half.join("\n\n") }),
      ),
    );
    const failed = halves.find(({ result }) => !result);
    if (failed) throw new Error(failed.error?.message);
    return halves.map(({ result }) => result?.content).join("\n");
  };
}
