import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const globals = ['AbortController', 'Buffer', 'ReadableStream', 'Response', 'URL', 'console', 'fetch', 'process'];

export default defineConfig(
  { ignores: ['dist'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error' } },
  { files: ['**/*.js'], languageOptions: { globals: Object.fromEntries(globals.map((name) => [name, 'readonly'])) } },
  {
    files: ['src/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  },
);
