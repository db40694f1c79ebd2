import { gzipSync } from 'node:zlib';
import { defineConfig, type Plugin } from 'vite';

/** The API sends these copies to a browser that accepts gzip. */
const gzipAssets: Plugin = {
  name: 'gzip-assets',
  async writeBundle({ dir }, bundle) {
    for (const name of Object.keys(bundle).filter((each) => each.startsWith('assets/'))) {
      await this.fs.writeFile(`${dir}/${name}.gz`, gzipSync(await this.fs.readFile(`${dir}/${name}`)));
    }
  },
};

export default defineConfig({
  // The API adds a base element and the nonce as it serves the page.
  base: './',
  html: { cspNonce: 'BELFRY_NONCE' },
  logLevel: 'warn',
  plugins: [gzipAssets],
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1000,
    // The libraries mark each file "use client", which means nothing without a server that renders.
    rolldownOptions: { onwarn: (warning, warn) => warning.code === 'MODULE_LEVEL_DIRECTIVE' || warn(warning) },
  },
});
