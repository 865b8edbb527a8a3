import { defineConfig } from "vitest/config";

const project = (name: string, include: string[], testTimeout: number) => ({
  test: { name, include, testTimeout, hookTimeout: testTimeout },
});

export default defineConfig({
  test: {
    globalSetup: ["test/support/build.ts"],
    maxWorkers: 2,
    projects: [
      project("quick", ["src/**/*.test.ts", "test/*.test.ts"], 90_000),
      project("mail", ["test/mail/*.test.ts"], 120_000),
      project("examples", ["test/examples/*.test.ts"], 90_000),
      project("package", ["test/package/*.test.ts"], 900_000),
    ],
  },
});
