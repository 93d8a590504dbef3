// The graph that the examples in kafka/, landing/ and replay/ share. Each gives it another source.
import { json, open } from 'penstock';

/** @param {import('penstock').Source} source */
function orderLines(source) {
  const orders = source
    .extract(json())
    .select({ id: '$id::BIGINT NOT NULL', placed: '$placed::TIMESTAMP', items: '$items::VARCHAR NOT NULL' });
  // "2 kettle, 1 mug" gives two rows.
  const lines = orders.flatMap(({ id, items }) =>
    items.split(', ').map((item) => {
      const [, quantity, product] = /^(\d+) (.+)$/.exec(item) ?? [];
      if (!product) throw new Error(`${item} has no quantity`);
      return { order_id: id, product, quantity };
    }),
  );
  return [orders.into('orders', { columns: ['id', 'placed'] }), lines.into('order_lines')];
}

/**
 * Loads until Ctrl-C, or until the source is read. Run again, it resumes.
 * @param {string} name
 * @param {import('penstock').Source} source
 */
export async function loadOrders(name, source, untilIdle = process.argv.includes('--until-idle')) {
  const stopping = new AbortController();
  process.once('SIGINT', () => stopping.abort());
  const db = await open('.penstock');
  try {
    db.log$.subscribe(({ message }) => console.error(message));
    await db.sql(`CREATE TABLE orders (id BIGINT, placed TIMESTAMP);
      CREATE TABLE order_lines (order_id BIGINT, product VARCHAR, quantity INT)`);
    const pipeline = await db.pipeline(name, orderLines(source));
    pipeline.status$.subscribe(({ state, loaded, rejected }) =>
      console.log(`${state}: ${loaded} loaded, ${rejected} rejected`),
    );
    await pipeline.run({ untilIdle, signal: stopping.signal });
    console.table(await db.sql('SELECT product, sum(quantity) AS sold FROM order_lines GROUP BY 1 ORDER BY 1'));
  } finally {
    await db.close();
  }
}
