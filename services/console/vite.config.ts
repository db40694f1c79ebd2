import { defineConfig } from 'vite';

export default defineConfig({
  // The API adds a base element and the nonce as it serves the page.
  base: './',
  html: { cspNonce: 'BELFRY_NONCE' },
  logLevel: 'warn',
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1000,
    // The libraries mark each file "use client", which means nothing without a server that renders.
    rolldownOptions: { onwarn: (warning, warn) => warning.code === 'MODULE_LEVEL_DIRECTIVE' || warn(warning) },
  },
});
