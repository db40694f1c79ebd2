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
    'services/a/x.ts': "import '../../shared/features/a/x.js';\n// import '../../cli/main.js';",
    'shared/features/a/x.ts': "import '../../core/runs/x.js';",
    'shared/core/runs/x.ts': "import '../../platform/bus/x.js';",
    'shared/platform/bus/x.ts': "import { Kafka } from 'kafkajs';",
  });
  expect(result).toMatchObject({ status: 0, stderr: '' });
});

test('each broken rule is named', () => {
  const { status, stderr } = check({
    'schemas/up.ts': "import type { X } from '../shared/base/x.js';",
    'shared/base/x.ts': "import '../platform/store/sql.js';",
    'shared/platform/store/sql.ts': "import '../../core/runs/x.js';",
    'shared/core/runs/x.ts': "import type { X } from '../../features/a/y.js';",
    'shared/stray/x.ts': "import '../base/x.js';",
    'services/a/x.ts': "await import('../b/x.js');\nimport '../../shared/platform/store/sql.js';",
    'services/b/x.ts': "import {\n  Kafka,\n} from 'kafkajs';",
    'cli/one.ts': "export * from './two.js';",
    'cli/two.ts': "import './one.js';",
    'shared/features/a/x.ts': "import '../b/x.js';",
    'shared/features/a/y.ts': '',
    'shared/features/b/x.ts': "import '../a/y.js';",
  });
  expect(status).toBe(1);
  for (const fault of [
    'schemas/up.ts imports shared/base/x.ts, but imports point',
    'shared/base/x.ts imports shared/platform/store/sql.ts, but imports point',
    'shared/platform/store/sql.ts imports shared/core/runs/x.ts, but imports point',
    'shared/core/runs/x.ts imports shared/features/a/y.ts, but imports point',
    'shared/stray/x.ts imports shared/base/x.ts, but its folder is not one of',
    'services/a/x.ts imports services/b/x.ts, but no service imports another',
    'services/a/x.ts imports shared/platform/store/sql.ts, but SQL lives in shared',
    'kafkajs stays inside shared/platform/bus',
    'A cycle of files:\n  cli/one.ts imports cli/two.ts\n  cli/two.ts imports cli/one.ts',
    'A cycle of folders:\n  shared/features/a/x.ts imports shared/features/b/x.ts',
  ]) {
    expect(stderr).toContain(fault);
  }
});
