#!/usr/bin/env node
import { surviveClosedPipes } from "../cli/shell.js";
import { runScripts } from "./program.js";

surviveClosedPipes();
process.exitCode = await runScripts(process.argv.slice(2));
