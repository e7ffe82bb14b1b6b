import { defineConfig } from 'vite';

// The Host header is passed on, so that the API sees requests from its own origin.
const headgate = { target: process.env.HEADGATE_URL ?? 'http://127.0.0.1:8080', changeOrigin: false };

export default defineConfig({
  build: {
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    license: { fileName: 'licenses.txt' },
    reportCompressedSize: false,
  },
  server: { host: '127.0.0.1', proxy: { '/v1': headgate, '/docs': headgate, '/openapi.json': headgate } },
});
