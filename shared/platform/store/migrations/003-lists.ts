import { addIndex, createTables, type Migration } from './steps.js';

/** Copies nothing: a list with no row here is known by its subscribers, which also covers what older processes import later. */
export const lists: Migration = {
  allowsOlder: true,
  up: async (database) => {
    await createTables(database, [
      {
        name: 'belfry_lists',
        columns: { name: 'varchar(64) NOT NULL', title: 'text NOT NULL', is_active: 'smallint NOT NULL' },
        primaryKey: 'name',
      },
    ]);
    await addIndex(database, 'belfry_subscribers', 'subscribers_by_state', 'state, changed_at');
  },
};
