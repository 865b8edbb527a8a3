import { defineConfig, type TestUserConfig } from "vitest/config";

const WORKERS = 2;
const HOUR = 3_600_000;

/** Loading the source anew for each file takes longer than most files' tests, so a worker keeps it. */
const SHARED = { isolate: false, restoreMocks: true, unstubEnvs: true };

/** A test must not go through the proxy of whoever runs it. An empty variable counts as unset. */
const NO_PROXIES = Object.fromEntries(
  ["http_proxy", "https_proxy", "all_proxy", "no_proxy"].flatMap((name) => [
    [name, ""],
    [name.toUpperCase(), ""],
  ]),
);

/** These install from a registry, which may need that proxy. */
const INSTALLING = /^(interop|package|openclaw)/;

const project = (name: string, include: string[], testTimeout: number, { env, ...more }: TestUserConfig = {}) => ({
  test: {
    ...{ name, include, testTimeout, hookTimeout: testTimeout, ...SHARED, ...more },
    env: { ...(!INSTALLING.test(name) && NO_PROXIES), ...env },
  },
});

/** The project's nodes keep their data in a PostgreSQL that it starts. */
const ON_POSTGRES = { globalSetup: ["test/support/postgres.ts"] };

const WITH_OPENCLAW = { globalSetup: ["test/openclaw/install.ts"] };

/** These are about a node's files, or touch no database, or make no query that another suite does not. */
const ON_SQLITE_ALONE = [
  "test/{cli,docs,formats,backup,scripts,by-hand,vectors,refusals,choosing,samples,reading,senders,dispatch}.test.ts",
  "test/{skill,service,mcp,meter,passphrase,ask,channels,sessions-send,surface,model-keys,operations}.test.ts",
  "test/{code-cache,workflow-size}.test.ts",
];

/** Unless the mode is `full`, no more than these run on PostgreSQL. */
const SHORT_ROUND =
  "test/{a2a-server,admin-routes,after-a-result,allowances,bills,bots,guest,isolation,machine,search,workflows}.test.ts";

/** What the mode `ci` leaves out of each project, so that all of CI takes under 15 minutes. */
const NOT_IN_CI: Record<string, string[]> = {
  mail: ["test/mail/{connections,friends,gateway,workflow}.test.ts"],
  postgres: [
    "test/{a2a-server,after-a-result,allowances,bills,bots,guest,machine,search,workflows}.test.ts",
    "test/postgres/races.test.ts",
  ],
  examples: ["test/examples/examples.test.ts"],
  sandbox: ["test/sandbox/runaway.test.ts"],
  openclaw: ["test/openclaw/runner.test.ts"],
  console: [
    "test/console/{accounts,dialogs,everyday,mixed,oauth,pages,report,schedules,session,setup,steering}.test.ts",
    "test/console/{threads,vendors,webhooks,workflow-steps}.test.ts",
  ],
  "crash-sqlite": ["test/crash/{a2a,sqlite,subtasks,weekly}.test.ts"],
  "crash-postgres": ["test/crash/{a2a,postgres,subtasks,weekly}.test.ts"],
  interop: [
    "test/interop/{call-frameworks,call-go-sdk,others-call-us,llama,presets,python-sdk-calls-us,tinyproxy}.test.ts",
  ],
};

/** The mode `full` asks for the long runs. */
export default defineConfig(({ mode }) => {
  const full = mode === "full";
  const load = { KILLS: full ? "200" : "4", TASKS: full ? "2000" : "40" };
  const wholeNodes = full ? "test/*.test.ts" : SHORT_ROUND;
  const simulation = (shard: number) =>
    project(`simulation-${shard}`, ["test/simulation/*.test.ts"], 0, {
      env: { SHARD: `${shard}/${WORKERS}`, SEEDS: process.env.SEEDS ?? (full ? "1-10000" : "") },
    });
  return {
    test: {
      globalSetup: ["test/support/build.ts"],
      maxWorkers: WORKERS,
      projects: [
        project("quick", ["src/**/*.test.ts", "test/*.test.ts"], 90_000),
        project("postgres", ["src/store/store.test.ts", wholeNodes, "test/postgres/*.test.ts"], 180_000, {
          ...ON_POSTGRES,
          exclude: ON_SQLITE_ALONE,
        }),
        // One of these replaces a module.
        project("mail", ["test/mail/*.test.ts"], 120_000, { isolate: true }),
        project("openclaw", ["test/openclaw/{owner,runner}.test.ts"], 300_000, WITH_OPENCLAW),
        // A gateway needs both cores. Beside other suites it loses its own state lock, and starts again for minutes.
        project("openclaw-gateway", ["test/openclaw/gateway.test.ts"], 300_000, WITH_OPENCLAW),
        project("console", ["test/console/*.test.ts"], 180_000),
        project("firefox", ["test/console/{guide,setup}.test.ts"], 180_000, { env: { TEST_BROWSER: "firefox" } }),
        project("sandbox", ["test/sandbox/*.test.ts"], 90_000),
        project("examples", ["test/examples/*.test.ts"], 90_000),
        ...Array.from({ length: WORKERS }, (_, shard) => simulation(shard)),
        project("crash-sqlite", ["test/crash/{a2a,kills,sqlite,subtasks,weekly}.test.ts"], HOUR, { env: load }),
        project("crash-postgres", ["test/crash/{a2a,kills,postgres,subtasks,weekly}.test.ts"], HOUR, {
          env: load,
          ...ON_POSTGRES,
        }),
        project("interop", ["test/interop/*.test.ts"], 900_000),
        project("package", ["test/package/*.test.ts"], 900_000),
      ].map(({ test }) => ({
        test: { ...test, exclude: [...(test.exclude ?? []), ...((mode === "ci" && NOT_IN_CI[test.name]) || [])] },
      })),
    },
  };
});
