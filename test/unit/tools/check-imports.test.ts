import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

function check(files: Record<string, string>) {
  const cwd = mkdtempSync(join(tmpdir(), 'belfry-imports-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const [path, code] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), code);
  }
  const script = [resolve('node_modules/tsx/dist/cli.mjs'), resolve('scripts/check-imports.ts')];
  return spawnSync(process.execPath, script, { cwd, encoding: 'utf8' });
}

test('imports that point the right way pass', () => {
  const result = check({
    'cli/main.ts': "import '../services/a/x.js';",
    'services/a/x.ts': "import '../../shared/bus/x.js';\n// import '../../cli/main.js';",
    'shared/bus/x.ts': "import { Kafka } from 'kafkajs';",
  });
  expect(result).toMatchObject({ status: 0, stderr: '' });
});

test('each broken rule is named', () => {
  const { status, stderr } = check({
    'schemas/up.ts': "import type { X } from '../shared/a/x.js';",
    'services/a/x.ts': "await import('../b/x.js');",
    'services/b/x.ts': "import {\n  Kafka,\n} from 'kafkajs';",
    'cli/one.ts': "export * from './two.js';",
    'cli/two.ts': "import './one.js';",
    'shared/a/x.ts': "import '../b/x.js';",
    'shared/a/y.ts': '',
    'shared/b/x.ts': "import '../a/y.js';",
  });
  expect(status).toBe(1);
  expect(stderr).toContain('schemas/up.ts imports shared/a/x.ts, but imports point');
  expect(stderr).toContain('services/a/x.ts imports services/b/x.ts, but no service imports another');
  expect(stderr).toContain('kafkajs stays inside shared/platform/bus');
  expect(stderr).toContain('A cycle of files:\n  cli/one.ts imports cli/two.ts\n  cli/two.ts imports cli/one.ts');
  expect(stderr).toContain('A cycle of folders:\n  shared/a/x.ts imports shared/b/x.ts');
});
