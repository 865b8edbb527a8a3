#!/usr/bin/env node
import { runCli } from "./program.js";
import { EXIT, surviveClosedPipes } from "./shell.js";

surviveClosedPipes();
// This is bundled as CommonJS, which cannot await here. A command that never settles has not succeeded.
process.exitCode = EXIT.failed;
void runCli(process.argv.slice(2)).then((code) => {
  process.exitCode = code;
});
