import { getPriority, setPriority } from 'node:os';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { recycle } from '../core/buffers.ts';
import type { Format } from '../core/format.ts';
import { findFormat } from '../registry.ts';
import { createScan, type Scan } from './create-scan.ts';
import { buffersOf, type Reply, type Request } from './worker-messages.ts';

const NICENESS = 10;

// The target's threads wait for each other by spinning, so they should not wait behind a scan. Only
// on Linux is a priority the thread's own, and not the whole process's.
if (process.platform === 'linux') setPriority(Math.min(getPriority() + NICENESS, 19));

const port = parentPort as MessagePort;
const scanners = new Map<number, Scan>();

async function handle(request: Request): Promise<void> {
  if (request.kind === 'forget') {
    if (request.group === undefined) scanners.delete(request.scanner);
    else scanners.get(request.scanner)?.forget?.(request.group);
    return;
  }
  const { spec, job, spares } = request;
  recycle(spares);
  try {
    if (spec) scanners.set(request.scanner, await createScan(spec, findFormat(spec.format) as Format));
    const result = await (scanners.get(request.scanner) as Scan).run(job);
    const rest = 'rest' in result && result.rest ? [result.rest.bytes.buffer] : [];
    port.postMessage({ result } satisfies Reply, [...buffersOf(result), ...rest]);
  } catch (error) {
    port.postMessage({ error: (error instanceof Error && error.stack) || String(error) } satisfies Reply);
  }
}

let turn = Promise.resolve();
port.on('message', (request: Request) => {
  turn = turn.then(() => handle(request));
});
