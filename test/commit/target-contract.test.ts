import { COLUMNS, readWarehouse } from '../support/checker.ts';
import { query } from '../support/command.ts';
import { targetContract } from '../support/target-contract.ts';

targetContract((folder) => ({
  table: 't',
  makeTable: () => query(folder.root, `CREATE TABLE t (${COLUMNS})`),
  dropTable: () => query(folder.root, 'DROP TABLE t'),
  read: () => readWarehouse(folder.path('.penstock/warehouse.duckdb')),
}));
