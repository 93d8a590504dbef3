// Watches a folder, which is incoming/ unless stated: LANDING=/srv/orders node examples/landing/watch.mjs
import { fileURLToPath } from 'node:url';
import { filesystem } from 'penstock';
import { loadOrders } from '../orders.mjs';

const { LANDING = fileURLToPath(new URL('incoming', import.meta.url)) } = process.env;
await loadOrders('landing', filesystem({ prefix: LANDING, filter: '**/*.jsonl' }));
