import { fileURLToPath } from "node:url";

import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

// Django compares Origin with Host for its CSRF check, so the proxy keeps the browser's Host.
const server = { target: "http://127.0.0.1:8000", changeOrigin: false };

export default defineConfig(({ command }) => ({
  base: command === "build" ? "/static/" : "/",
  plugins: [react()],
  resolve: { alias: { "@": fileURLToPath(new URL("src", import.meta.url)) } },
  build: {
    outDir: "../platform/modelyard/site/static",
    emptyOutDir: true,
    // The content security policy refuses fonts in data: addresses.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 700,
    reportCompressedSize: false,
    rolldownOptions: {
      // React Flow ships a "use no memo" directive, which matters only to a compiler that is not used here.
      onLog: (level, log, report) => (log.code === "MODULE_LEVEL_DIRECTIVE" ? undefined : report(level, log)),
      output: {
        codeSplitting: {
          groups: [
            { name: "react", test: /node_modules[\\/](react|react-dom|react-router)[\\/]/ },
            { name: "texts", test: /src[\\/]i18n[\\/].*\.json$/ },
          ],
        },
      },
    },
  },
  server: { proxy: { "/api": server, "/_allauth": server } },
  test: { include: ["src/**/*.test.ts"] },
}));
