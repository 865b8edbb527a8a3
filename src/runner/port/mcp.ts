// A task's tools as an MCP server over Streamable HTTP, for either revision of the protocol. It keeps no sessions.

import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import type { JsonLimits } from "../../base/json/json.js";
import { version } from "../../base/paths.js";
import { callForModel, type TaskTool } from "../tools.js";

/** Claude Code would put a long result into a file, which it has no tool to read. */
const LONG_RESULTS = { "anthropic/maxResultSizeChars": 500_000 };

function buildServer(tools: TaskTool[]): McpServer {
  const server = new McpServer({ name: "errandry-task", version: version() });
  for (const tool of tools) {
    // The tool checks its arguments, so that a wrong one is told as on any other face.
    const inputSchema = { "~standard": { ...tool.input["~standard"], validate: (value: unknown) => ({ value }) } };
    const described = { description: tool.description, inputSchema, _meta: LONG_RESULTS };
    server.registerTool(tool.name, described, async (given, { mcpReq }) => {
      const { text, isError } = await callForModel(tool, given ?? {}, mcpReq.signal);
      return { content: [{ type: "text", text }], isError };
    });
  }
  return server;
}

export function answerMcp(
  { tools, limits }: { tools: TaskTool[]; limits: JsonLimits },
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  // A stream has heartbeats, and a subtask may take hours.
  const options = { responseMode: "sse", maxRequestBodySize: limits.maxMessageBytes } as const;
  const { fetch } = createMcpHandler(() => buildServer(tools), options);
  return getRequestListener((each) => fetch(each), { overrideGlobalObjects: false })(request, response);
}
