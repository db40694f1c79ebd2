import { expect, onTestFinished, test, vi } from 'vitest';
import { createLogger } from '../../../../shared/base/logging/logger.js';
import { MemoryBus } from '../../../../shared/platform/bus/memory-bus.js';
import { Outbox } from '../../../../shared/platform/outbox/outbox.js';
import { migrate } from '../../../../shared/platform/store/migrate.js';
import { sql } from '../../../../shared/platform/store/sql.js';
import { openSqlite } from '../../../../shared/platform/store/sqlite.js';
import { temporaryFolder } from '../../../support/environment.js';

async function open() {
  const log = createLogger('silent');
  const [store, bus] = [openSqlite(temporaryFolder()), new MemoryBus(log)];
  await migrate(store);
  const outbox = new Outbox(store, bus, log);
  onTestFinished(() => outbox.close(0).then(() => store.close()));
  const send = () => store.transaction((transaction) => outbox.write(transaction, [{ topic: 't', value: '1' }]));
  return { store, bus, send, info: vi.spyOn(log, 'info') };
}

test('an idle outbox says that the bus works again only once it answers', async () => {
  const { bus, send, info } = await open();
  vi.spyOn(bus, 'publish').mockRejectedValue(new Error('away'));
  const ping = vi.spyOn(bus, 'ping').mockRejectedValue(new Error('away'));
  await send();
  await expect.poll(() => ping.mock.calls.length).toBeGreaterThan(1);
  expect(info).not.toHaveBeenCalled();
  ping.mockRestore();
  await expect.poll(() => info.mock.calls).toEqual([['Publishing works again']]);
});

test('an idle outbox says that the database works again only once it has cleared what it sent', async () => {
  const { store, send, info } = await open();
  const write = vi.spyOn(store, 'write').mockRejectedValue(new Error('away'));
  await send();
  await expect.poll(() => write.mock.calls.length).toBeGreaterThan(1);
  expect(info).not.toHaveBeenCalled();
  write.mockRestore();
  await expect.poll(() => info.mock.calls).toEqual([['Clearing the outbox works again']]);
  expect(await store.rows(sql`SELECT id FROM belfry_outbox`)).toEqual([]);
});
