// systemd and launchd: each one's file for a service of the user's own, and its commands.

import { homedir } from "node:os";
import { join } from "node:path";

const RESTART_SECONDS = 10;

export interface Service {
  name: string;
  command: string[];
  env: Record<string, string>;
  /** The node's folder. */
  home: string;
  stopSeconds: number;
}

export interface Manager {
  name: "systemd" | "launchd";
  fileOf(name: string): string;
  write(service: Service): string;
  start(name: string, file: string): string[][];
  stop(name: string): string[][];
  /** What it takes, besides removing its file, to keep it from starting at the next login. */
  disable(name: string): string[][];
}

/** systemd.syntax(7) for the quotes, and systemd.unit(5) for the specifiers. */
function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
}

export const systemd: Manager = {
  name: "systemd",
  fileOf: (name) =>
    join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "systemd", "user", `${name}.service`),
  write: ({ command, env, stopSeconds }) =>
    [
      "[Unit]",
      "Description=Errandry node",
      "StartLimitIntervalSec=0",
      "",
      "[Service]",
      `ExecStart=${command.map((word) => quoted(word).replaceAll("$", "$$$$")).join(" ")}`,
      ...Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
      "Restart=always",
      `RestartSec=${RESTART_SECONDS}`,
      // Only the node gets the SIGTERM, so that its runners can finish while it drains.
      "KillMode=mixed",
      `TimeoutStopSec=${stopSeconds}`,
      "",
      "[Install]",
      "WantedBy=default.target",
      "",
    ].join("\n"),
  start: (name) =>
    [["daemon-reload"], ["enable", `${name}.service`], ["restart", `${name}.service`]].map((words) => [
      "systemctl",
      "--user",
      ...words,
    ]),
  stop: (name) => [["systemctl", "--user", "disable", "--now", `${name}.service`]],
  disable: (name) => [["systemctl", "--user", "disable", `${name}.service`]],
};

function tagged(tag: "key" | "string", text: string): string {
  return `<${tag}>${text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}</${tag}>`;
}

const domain = (): string => `gui/${process.getuid?.()}`;

export const launchd: Manager = {
  name: "launchd",
  fileOf: (name) => join(homedir(), "Library", "LaunchAgents", `${name}.plist`),
  write({ name, command, env, home, stopSeconds }) {
    const variables = Object.entries(env).map(([variable, value]) => tagged("key", variable) + tagged("string", value));
    const entries = {
      Label: tagged("string", name),
      ProgramArguments: `<array>${command.map((word) => tagged("string", word)).join("")}</array>`,
      EnvironmentVariables: `<dict>${variables.join("")}</dict>`,
      RunAtLoad: "<true/>",
      KeepAlive: "<true/>",
      ThrottleInterval: `<integer>${RESTART_SECONDS}</integer>`,
      ExitTimeOut: `<integer>${stopSeconds}</integer>`,
      StandardOutPath: tagged("string", join(home, "serve.log")),
      StandardErrorPath: tagged("string", join(home, "serve.log")),
    };
    const lines = Object.entries(entries).map(([key, value]) => `  ${tagged("key", key)}${value}`);
    return [
      '<?xml version="1.0" encoding="UTF-8"?>',
      '<plist version="1.0">',
      "<dict>",
      ...lines,
      "</dict>",
      "</plist>",
      "",
    ].join("\n");
  },
  start: (name, file) => [
    ["launchctl", "enable", `${domain()}/${name}`],
    ["launchctl", "bootstrap", domain(), file],
  ],
  // Unlike `bootout`, this returns only when the service has ended, and can be loaded again.
  stop: (name) => [["launchctl", "unload", launchd.fileOf(name)]],
  disable: () => [],
};
