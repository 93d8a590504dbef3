import { COLUMNS, HELD_IN_WAREHOUSE, readWarehouse } from '../../support/checker.ts';
import { copyWarehouse } from '../../support/crash.ts';

/** Only its holder can open it, so a reader's query goes through the daemon. At rest, DuckDB alone opens the file. */
export function warehouse({ folder }, nodes) {
  const data = () => nodes[0].path('.penstock');
  return {
    script: `CREATE TABLE t (${COLUMNS}, CHECK (amount >= 0));`,
    table: 't',
    refusesNegatives: true,
    isEmbedded: true,
    async read() {
      const [[rows, rejects, counts]] = await nodes[0].client.sql(HELD_IN_WAREHOUSE);
      return { rows, rejects, counts };
    },
    readAtRest: () => readWarehouse(`${data()}/warehouse.duckdb`),
    backUp: () => copyWarehouse(data(), folder.path('backup')),
    restore: () => copyWarehouse(folder.path('backup'), data()),
  };
}
