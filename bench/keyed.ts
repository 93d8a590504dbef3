import { type Case, ORDERS } from './cases.ts';

const ALL = '$id, $user_id, $product_id, $subtotal, $tax, $total, $discount, $created_at, $quantity';

/** The orders, merged. Each peer gets the same rows in one statement over the whole input, into an empty table. */
const merged = (name: string, columns: string, into: string, query: (orders: string) => string): Case => ({
  ...ORDERS,
  name,
  columns,
  pipeline: `EXTRACT FORMAT json INTO t ${into}`,
  duckdb: (folder) => query(ORDERS.duckdb(folder)),
  isUnordered: true,
});

export const KEYED_CASES = [
  merged(
    'upsert-new-keys',
    `${ORDERS.columns}, PRIMARY KEY (id)`,
    `SELECT ${ALL} ON DUPLICATE KEY REPLACE`,
    (orders) => orders,
  ),
  merged(
    'upsert-replace',
    `${ORDERS.columns}, PRIMARY KEY (user_id)`,
    `SELECT ${ALL} ON DUPLICATE KEY REPLACE`,
    (orders) => `${orders} QUALIFY row_number() OVER (PARTITION BY user_id ORDER BY id DESC) = 1`,
  ),
  merged(
    'upsert-add',
    'user_id INT PRIMARY KEY, quantity BIGINT',
    'SELECT $user_id, $quantity ON DUPLICATE KEY UPDATE quantity = quantity + VALUES(quantity)',
    (orders) => `SELECT user_id, sum(quantity) ${orders} GROUP BY 1`,
  ),
  merged(
    'rollup',
    'month TIMESTAMP, product_id INT, orders BIGINT, quantity BIGINT, largest DOUBLE',
    "SELECT time_bucket(INTERVAL '1 month', $created_at), $product_id, count(*), sum($quantity), max($total) GROUP BY ALL",
    (orders) =>
      `SELECT time_bucket(INTERVAL '1 month', created_at), product_id, count(*), sum(quantity), max(total) ${orders} GROUP BY ALL`,
  ),
];
