#!/usr/bin/env node
import { runCli } from "./program.js";

// A reader such as `head` may close the pipe early. The command still finishes what it was doing.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}

process.exitCode = await runCli(process.argv.slice(2));
