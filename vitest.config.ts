import { defineConfig } from "vitest/config";

const project = (name: string, include: string[], testTimeout: number) => ({
  test: { name, include, testTimeout, hookTimeout: testTimeout },
});

const WORKERS = 2;

/** Each worker takes a share of the seeds. The mode `full` asks for all 10,000. */
const simulation = (shard: number, mode: string) => ({
  test: {
    ...project(`simulation-${shard}`, ["test/simulation/*.test.ts"], 0).test,
    env: { SHARD: `${shard}/${WORKERS}`, SEEDS: process.env.SEEDS ?? (mode === "full" ? "1-10000" : "") },
  },
});

export default defineConfig(({ mode }) => ({
  test: {
    globalSetup: ["test/support/build.ts"],
    maxWorkers: WORKERS,
    projects: [
      project("quick", ["src/**/*.test.ts", "test/*.test.ts"], 90_000),
      project("mail", ["test/mail/*.test.ts"], 120_000),
      project("examples", ["test/examples/*.test.ts"], 90_000),
      ...Array.from({ length: WORKERS }, (_, shard) => simulation(shard, mode)),
      {
        test: {
          ...project("crash", ["test/crash/*.test.ts"], 3_600_000).test,
          env: { KILLS: mode === "full" ? "200" : "15" },
        },
      },
      project("package", ["test/package/*.test.ts"], 900_000),
    ],
  },
}));
