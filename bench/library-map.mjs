// The orders, through a function in the library: node library-map.mjs DATA INPUT COLUMNS
import { filesystem, json, open } from 'penstock';

const [data, prefix, columns] = process.argv.slice(2);
const db = await open(data);
await db.sql(`CREATE TABLE t (${columns})`);
const orders = filesystem({ prefix })
  .extract(json())
  .select({
    id: '$id::INT',
    user_id: '$user_id::INT',
    product_id: '$product_id::INT',
    subtotal: '$subtotal::DOUBLE',
    tax: '$tax::DOUBLE',
    discount: '$discount::DOUBLE',
    created_at: '$created_at::TIMESTAMP',
    quantity: '$quantity::INT',
  })
  .map(({ id, user_id, product_id, subtotal, tax, discount, created_at, quantity }) => ({
    id,
    user_id,
    product_id,
    subtotal,
    tax,
    total: subtotal + tax,
    discount,
    created_at,
    quantity,
  }));
await (await db.pipeline('p', orders.into('t'), { mode: 'batch' })).run();
await db.close();
