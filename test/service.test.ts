import { existsSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { launchd, systemd } from "../src/api/setup/service/managers.js";
import { start, user } from "./support/cli.js";
import { eventually, scratch, standIn } from "./support/scratch.js";

const AWKWARD = { name: "errandry", home: "/srv/a&b", stopSeconds: 35 };
const command = ["/opt/my node", '/srv/100% "$HOME" <a&b>'];

test("a path or a value stays one word in a unit and in a property list", () => {
  const service = { ...AWKWARD, command, env: { KEY: 'a\\b"$c%' } };
  expect(systemd.write(service)).toContain(
    'ExecStart="/opt/my node" "/srv/100%% \\"$$HOME\\" <a&b>"\nEnvironment="KEY=a\\\\b\\"$c%%"\n',
  );
  expect(launchd.write(service)).toContain('<string>/srv/100% "$HOME" &lt;a&amp;b&gt;</string></array>');
});

test.runIf(process.platform === "linux")(
  "install writes a unit whose command serves this node, and uninstall removes it",
  async () => {
    const { PATH, calls } = standIn("systemctl");
    const proxies = { https_proxy: "http://ann:sk-secret%21@proxy.test:1", NO_PROXY: "a.test,\nb.test\n" };
    const alice = await user("Alice", { env: { PATH, HOME: scratch(), MODEL_KEY: "sk-secret", ...proxies } });
    await alice.json(["runner", "set", "command", "--env", "MODEL_KEY", "--", "cat"]);
    expect(await alice.refusal(["service", "install"])).toMatchObject({ code: "service_needs_variable" });
    const install = ["service", "install", "--port", "0", "--env", "MODEL_KEY"];
    expect((await alice.json([...install, "--print"])).text).not.toContain("sk-secret");
    expect(calls()).toEqual([]);

    const { name, file } = await alice.json(install);
    const unit = readFileSync(file, "utf8");
    expect([unit.includes('"MODEL_KEY=sk-secret"'), statSync(file).mode & 0o777]).toEqual([true, 0o600]);
    expect(unit).toContain(
      '"https_proxy=http://ann:sk-secret%%21@proxy.test:1"\nEnvironment="NO_PROXY=a.test, b.test"',
    );
    expect(calls().map(([, verb]) => verb)).toEqual(["daemon-reload", "enable", "restart"]);
    const serving = start([], {
      program: JSON.parse(`[${/^ExecStart=(.*)/m.exec(unit)[1].replaceAll('" "', '","')}]`),
    });
    await eventually(() => expect(serving.seen.stdout).toContain("ready"));
    expect(await alice.json(["status"])).toMatchObject({ serving: true });

    await alice.json(["service", "uninstall"]);
    expect([calls().at(-1), existsSync(file)]).toEqual([["--user", "disable", "--now", `${name}.service`], false]);
  },
);
