import { setImmediate } from 'node:timers/promises';
import type { Engine, Limits } from '../engine/engine.ts';
import type { Sink } from '../engine/protocol.ts';
import { WorkerPool } from '../runtime/worker-pool.ts';
import { Store } from '../state/store.ts';
import type { Attachment, Purpose } from './attachment.ts';
import { listen } from './control-server.ts';

/** Opens a data directory in this process, unless another one holds it. */
export async function hold(
  dataDirectory: string,
  sink: Sink,
  purpose: Purpose,
  limits?: Limits,
): Promise<(Attachment & { readonly engine: Engine }) | undefined> {
  const willLoad = purpose === 'run' || purpose === 'serve';
  const store = await Store.open(dataDirectory);
  if (!store) return undefined;
  // Workers and DuckDB start on other threads while the rest of the engine is loaded on this one.
  const pool = new WorkerPool();
  const warehouse = import('../../connectors/duckdb/warehouse.ts').then(({ Warehouse }) =>
    Warehouse.open(dataDirectory),
  );
  warehouse.then((opened) => willLoad && opened.warm()).catch(() => {});
  if (willLoad) pool.warm();
  await setImmediate();
  const { Engine } = await import('../engine/engine.ts');
  const engine = await Engine.open({ dataDirectory, store, pool, warehouse }, willLoad);
  if (limits) await engine.limit(limits);
  const [client, server] = await Promise.all([engine.connect(sink, true), listen(engine, dataDirectory, purpose)]);
  let giveUp = (): void => {};
  const interrupted = new Promise<void>((resolve) => {
    giveUp = resolve;
  });
  return {
    client,
    isHolder: true,
    engine,
    async interrupt() {
      await Promise.all([client.interrupt(), engine.stopAll()]);
      // Clients that wait for those pipelines get their answers first.
      setTimeout(giveUp, 100).unref();
    },
    async close() {
      await Promise.race([interrupted, engine.quiet()]);
      await server.close();
      await client.close();
      await engine.close();
    },
  };
}
