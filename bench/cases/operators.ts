import type { Case } from '../suite/case.ts';
import { type Load, ORDERS } from './loads.ts';
import { folderCase } from './warehouse.ts';

/** The peer gets the same rows in one statement over the whole input, into an empty table. */
function onOrders(name: string, load: Partial<Load>, query: (orders: string) => string): Case {
  return folderCase(
    { ...ORDERS, isUnordered: true, ...load, query: (folder) => query(ORDERS.query(folder)) },
    { name },
  );
}

const replacingBy = (key: string): Partial<Load> => ({
  columns: `${ORDERS.columns}, PRIMARY KEY (${key})`,
  select: `${ORDERS.select} ON DUPLICATE KEY REPLACE`,
});

/** Joins, keyed loads and rollups. */
export const OPERATOR_CASES: readonly Case[] = [
  onOrders(
    'lookup-join',
    {
      // One order in 25 finds no user.
      preamble: `CREATE TABLE users AS SELECT range::INT AS id, 'customer number ' || range AS name, ['EU', 'US', 'APAC'][range % 3 + 1] AS region FROM range(24000);`,
      columns: 'id INT, total DOUBLE, name VARCHAR, region VARCHAR',
      select:
        'SELECT $id AS id, $total AS total, u.name AS name, u.region AS region LEFT JOIN users AS u ON u.id = $user_id',
    },
    (orders) => `SELECT o.id, total, name, region ${orders} AS o LEFT JOIN users AS u ON u.id = user_id`,
  ),
  { ...onOrders('upsert-new-keys', replacingBy('id'), (orders) => orders), hasKeyIndex: true },
  onOrders(
    'upsert-replace',
    replacingBy('user_id'),
    (orders) => `${orders} QUALIFY row_number() OVER (PARTITION BY user_id ORDER BY id DESC) = 1`,
  ),
  onOrders(
    'upsert-add',
    {
      columns: 'user_id INT PRIMARY KEY, quantity BIGINT',
      select: 'SELECT $user_id, $quantity ON DUPLICATE KEY UPDATE quantity = quantity + VALUES(quantity)',
    },
    (orders) => `SELECT user_id, sum(quantity) ${orders} GROUP BY 1`,
  ),
  onOrders(
    'rollup',
    {
      columns: 'month TIMESTAMP, product_id INT, orders BIGINT, quantity BIGINT, largest DOUBLE',
      select:
        "SELECT time_bucket(INTERVAL '1 month', $created_at), $product_id, count(*), sum($quantity), max($total) GROUP BY ALL",
    },
    (orders) =>
      `SELECT time_bucket(INTERVAL '1 month', created_at), product_id, count(*), sum(quantity), max(total) ${orders} GROUP BY ALL`,
  ),
];
