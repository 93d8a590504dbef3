// The orders through the library, with their totals read, or computed in a function: library.mjs DATA INPUT COLUMNS [map]
import { filesystem, json, open } from 'penstock';

const [data, prefix, columns, map] = process.argv.slice(2);
const db = await open(data);
await db.sql(`CREATE TABLE t (${columns})`);
const records = filesystem({ prefix }).extract(json());
const fields = {
  id: '$id::INT',
  user_id: '$user_id::INT',
  product_id: '$product_id::INT',
  subtotal: '$subtotal::DOUBLE',
  tax: '$tax::DOUBLE',
  discount: '$discount::DOUBLE',
  created_at: '$created_at::TIMESTAMP',
  quantity: '$quantity::INT',
};
const orders = map
  ? records.select(fields).map(({ id, user_id, product_id, subtotal, tax, discount, created_at, quantity }) => ({
      id,
      user_id,
      product_id,
      subtotal,
      tax,
      total: subtotal + tax,
      discount,
      created_at,
      quantity,
    }))
  : records.select({ ...fields, total: '$total::DOUBLE' });
await (await db.pipeline('p', orders.into('t'), { mode: 'batch' })).run();
await db.close();
