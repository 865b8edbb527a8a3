// The node as an MCP server on standard input and output, for either revision of the protocol.

import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { checkInput } from "../api/input.js";
import type { Node } from "../api/node.js";
import { lazy } from "../base/async.js";
import { explain, problemOf } from "../base/error.js";
import { checkUnrounded, writeJson } from "../base/json/json.js";
import { version } from "../base/paths.js";
import type { Lang } from "../catalogue/phrase.js";
import { NOTICE, problemLine } from "../view/agent.js";
import { allTools } from "./tools.js";

const INSTRUCTIONS = `Errandry trades tasks with other people's agents, and keeps the bills. ${NOTICE} Approving, topping up, adding friends and changing settings are for the owner, at the command line.`;

const NEXT_STEP = "If other arguments cannot mend this, tell the owner. The remedy's commands are for them.";
const NEXT_STEPS: Record<string, string> = {
  id_reused: "Give another `id`, or none. For the earlier task, call wait with that id.",
  no_match: "Call peers, ask the owner who should do it, and give that peer as `to`.",
  peer_unknown: "Call peers, and give one of their ids.",
  task_unknown: "Call tasks, and give one of their ids.",
};

/** Clients differ in which of the two they show to their model. */
function resultOf(value: object, isError: boolean): CallToolResult {
  const plain = writeJson(value);
  const text = plain.includes('"untrusted":') ? writeJson({ notice: NOTICE, ...value }) : plain;
  return { content: [{ type: "text", text }], structuredContent: JSON.parse(text), isError };
}

function buildServer(node: () => Promise<Node>, lang: Lang): McpServer {
  const server = new McpServer({ name: "errandry", version: version() }, { instructions: INSTRUCTIONS });
  for (const [name, { description, input, isReadOnly, call }] of allTools()) {
    const annotations = { readOnlyHint: isReadOnly, openWorldHint: !isReadOnly };
    // The arguments are checked below, so that a wrong one is told as on any other face.
    const inputSchema = { "~standard": { ...input["~standard"], validate: (value: unknown) => ({ value }) } };
    server.registerTool(name, { description, inputSchema, annotations }, async (given, { mcpReq }) => {
      try {
        checkUnrounded(given);
        const progressToken = mcpReq._meta?.progressToken;
        let progress = 0;
        const report = (message: string): void => {
          if (progressToken === undefined) return;
          const params = { progressToken, progress: ++progress, message };
          mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
        };
        return resultOf(await call(await node(), checkInput(input, Object(given)), mcpReq.signal, report), false);
      } catch (error) {
        const line = problemLine(explain(problemOf(error), lang));
        return resultOf({ error: { ...line, next: NEXT_STEPS[line.code] ?? NEXT_STEP } }, true);
      }
    });
  }
  return server;
}

/** Serves until the client hangs up. The node is opened by the first call, so a client can list the tools before `init`. */
export async function serveMcp(open: () => Promise<Node>, lang: Lang, stop: AbortSignal): Promise<void> {
  const node = lazy(open);
  // The library would hang up on a call of 10 MiB. The node's own limits refuse one, and say why.
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: Infinity });
  const serving = serveStdio(() => buildServer(node, lang), { transport });
  await new Promise((ended) => {
    process.stdin.once("end", ended).once("close", ended);
    stop.addEventListener("abort", ended);
    if (stop.aborted) ended(null);
  });
  await serving.close();
  process.stdin.destroy();
}
