import { getPriority, setPriority } from 'node:os';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { recycle } from '../core/buffers.ts';
import type { FormatDefinition, Scanner } from '../core/format.ts';
import { findFormat } from '../registry.ts';
import { buffersOf, type Reply, type Request } from './worker-messages.ts';

const NICENESS = 5;

// The target's threads wait for each other by spinning, so they should not wait behind a scan. Only
// on Linux is a priority the thread's own, and not the whole process's.
if (process.platform === 'linux') setPriority(Math.min(getPriority() + NICENESS, 19));

const port = parentPort as MessagePort;
const scanners = new Map<number, Scanner>();

async function handle(request: Request): Promise<void> {
  if (request.kind === 'forget') {
    scanners.delete(request.scanner);
    return;
  }
  const { spec, job, spares } = request;
  recycle(spares);
  try {
    if (spec)
      scanners.set(
        request.scanner,
        await (findFormat(spec.format) as FormatDefinition).createScanner(spec.options, spec.fields),
      );
    const scanned = {
      ...(scanners.get(request.scanner) as Scanner).scan(job.bytes, job.state, job.final),
      bytes: job.bytes,
    };
    port.postMessage({ scanned } satisfies Reply, buffersOf(scanned));
  } catch (error) {
    port.postMessage({ error: (error instanceof Error && error.stack) || String(error) } satisfies Reply);
  }
}

let turn = Promise.resolve();
port.on('message', (request: Request) => {
  turn = turn.then(() => handle(request));
});
