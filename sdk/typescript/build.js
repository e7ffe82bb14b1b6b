// Compiles src/ twice: as ES modules, and as CommonJS.
import { execFileSync } from 'node:child_process';
import { copyFileSync, rmSync, writeFileSync } from 'node:fs';

rmSync('dist', { recursive: true, force: true });
for (const project of ['tsconfig.json', 'tsconfig.cjs.json']) {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '--noCheck', '-p', project], { stdio: 'inherit' });
}
copyFileSync('../../LICENSE', 'dist/LICENSE');
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n');
