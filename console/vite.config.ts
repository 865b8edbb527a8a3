import { defineConfig } from "vite";

export default defineConfig({
  // So that it also works below a proxy's path.
  base: "./",
  logLevel: "warn",
  // Under `worker`, the Markdown parser decodes entities from a table. Otherwise it uses innerHTML, which our policy bans.
  resolve: { conditions: ["worker", "module", "browser", "production"] },
  build: {
    outDir: "../dist/console",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // The tables that tell a file's encoding are over a megabyte, and load only when a file is chosen.
    chunkSizeWarningLimit: 1300,
    rolldownOptions: {
      // The server gives out no file with a second dot in its name, which a library's `x.min.js` would get.
      output: { chunkFileNames: ({ name }) => `assets/${name.replaceAll(".", "-")}-[hash].js` },
      onLog: (level, log, handle) => void (log.code === "MODULE_LEVEL_DIRECTIVE" || handle(level, log)),
    },
    license: { fileName: "licenses.md" },
  },
});
