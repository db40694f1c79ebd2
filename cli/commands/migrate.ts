import type { Command } from 'commander';
import { migrate } from '../../shared/store/migrate.js';
import { type CommonOptions, verb } from '../arguments.js';
import { print } from '../output/print.js';
import { withPorts } from '../ports.js';

async function migrateStore(options: CommonOptions): Promise<void> {
  print(options, await withPorts(options, ({ store }) => migrate(store)), ({ from, to }) =>
    from === to ? `The schema is current, at version ${to}.` : `Migrated the schema from version ${from} to ${to}.`,
  );
}

export function registerMigrate(program: Command): void {
  verb(program, 'migrate', "bring the database's schema up to date; needs no server").action(migrateStore);
}
