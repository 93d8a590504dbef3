import { getPriority, setPriority } from 'node:os';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { recycle } from '../core/buffers.ts';
import type { Format, Messaging, Scanning } from '../core/format.ts';
import { findFormat, unpackers } from '../registry.ts';
import { GroupSteps } from './decode-groups.ts';
import { scanMessages } from './scan-messages.ts';
import {
  buffersOf,
  type DecodeJob,
  type Job,
  type MessageJob,
  type Reply,
  type Request,
  type Result,
  type ScanJob,
  type ScannerSpec,
} from './worker-messages.ts';

interface Scan {
  run(job: Job): Result | Promise<Result>;
  forget?(group: number): void;
}

const NICENESS = 10;

// The target's threads wait for each other by spinning, so they should not wait behind a scan. Only
// on Linux is a priority the thread's own, and not the whole process's.
if (process.platform === 'linux') setPriority(Math.min(getPriority() + NICENESS, 19));

const port = parentPort as MessagePort;
const scanners = new Map<number, Scan>();

async function createScan({ format: name, options, fields, source, metadataKeys }: ScannerSpec): Promise<Scan> {
  const format = findFormat(name) as Format;
  const unpack = await unpackers[source]?.(metadataKeys);
  if (unpack) {
    const scanner = await (format.messaging as Messaging).createScanner(options, fields);
    return { run: (job) => scanMessages(unpack, scanner, job as MessageJob) };
  }
  if (format.container) {
    const steps = new GroupSteps(await format.container.createDecoder(options, fields));
    return { run: (job) => steps.step(job as DecodeJob), forget: (group) => steps.forget(group) };
  }
  const scanner = await (format.scanning as Scanning).createScanner(options, fields);
  return {
    run(job) {
      const { bytes, state, final } = job as ScanJob;
      return { ...scanner.scan(bytes, state, final), bytes };
    },
  };
}

async function handle(request: Request): Promise<void> {
  if (request.kind === 'forget') {
    if (request.group === undefined) scanners.delete(request.scanner);
    else scanners.get(request.scanner)?.forget?.(request.group);
    return;
  }
  const { spec, job, spares } = request;
  recycle(spares);
  try {
    if (spec) scanners.set(request.scanner, await createScan(spec));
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
