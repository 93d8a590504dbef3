import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { takeKept } from '../core/buffers.ts';
import type { GroupData } from '../core/container.ts';
import { codeOf, Failure, messageOf } from '../core/errors.ts';
import { Stopwatch } from './meter.ts';
import {
  buffersOf,
  type DecodeStep,
  type Job,
  type MessageJob,
  type Reply,
  type Request,
  type Result,
  type ScanJob,
  type Scanned,
  type ScannedMessages,
  type ScannerSpec,
  type Unscanned,
} from './worker-messages.ts';

export interface RemoteGroup {
  next(): Promise<DecodeStep>;
  close(): void;
}

export interface RemoteScanner {
  decode(data: GroupData): RemoteGroup;
  scan(job: ScanJob): Promise<Scanned>;
  scanMessages(job: MessageJob): Promise<ScannedMessages | Unscanned>;
  close(): void;
}

interface Member {
  readonly worker: Worker;
  readonly waiting: { resolve(result: Result): void; reject(error: unknown): void }[];
  readonly scanners: Set<number>;
  /** The sizes of the buffers that its last result came in, which the next is likely to need. */
  resultSizes: number[];
}

/** Scanners make few objects, so a small nursery costs nothing and saves memory. */
const LIMITS = { maxYoungGenerationSizeMb: 8 };

const SATURATED_MS = 200;
const IDLE_CORE_SHARE = 0.5;

let lastScanner = 0;

/** Threads that scan slices, up to one a core, started as they are needed. */
export class WorkerPool {
  readonly size = availableParallelism();
  private members = new Set<Member>();
  private busy = new Stopwatch();
  private saturated: { readonly since: number; readonly cpu: NodeJS.CpuUsage } | undefined;

  /** Starts the first thread, so that it is ready when the first slice is. */
  warm(): void {
    if (this.members.size === 0) this.start();
  }

  /** The same threads, with `busy` running while they have a job that came this way. */
  timed(busy: Stopwatch): WorkerPool {
    return Object.assign(new WorkerPool(), { members: this.members, busy });
  }

  open(spec: ScannerSpec): RemoteScanner {
    const scanner = ++lastScanner;
    let lastGroup = 0;
    const send = (job: Job, input: ArrayBuffer | undefined, member = this.leastBusy()): Promise<Result> => {
      if (!this.members.has(member)) return Promise.reject(new Failure('retry', 'a worker thread stopped'));
      const spares = member.resultSizes.flatMap((capacity) => takeKept(capacity) ?? []);
      const request: Request = {
        kind: 'scan',
        scanner,
        spec: member.scanners.has(scanner) ? undefined : spec,
        job,
        spares,
      };
      member.scanners.add(scanner);
      member.worker.postMessage(request, input ? [input, ...spares] : spares);
      return this.busy.during(new Promise((resolve, reject) => member.waiting.push({ resolve, reject })));
    };
    return {
      decode: (first) => {
        const member = this.leastBusy();
        const group = ++lastGroup;
        let unsent: GroupData | undefined = first;
        return {
          next() {
            const data = unsent;
            unsent = undefined;
            return send({ group, data }, data?.bytes.buffer, member) as Promise<DecodeStep>;
          },
          close: () => member.worker.postMessage({ kind: 'forget', scanner, group } satisfies Request),
        };
      },
      scan: (job) => send(job, job.bytes.buffer) as Promise<Scanned>,
      scanMessages: (job) => send(job, job.parcel.bytes.buffer) as Promise<ScannedMessages | Unscanned>,
      close: () => {
        for (const { worker, scanners } of this.members)
          if (scanners.delete(scanner)) worker.postMessage({ kind: 'forget', scanner } satisfies Request);
      },
    };
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.members, ({ worker }) => worker.terminate()));
  }

  private leastBusy(): Member {
    let best: Member | undefined;
    for (const member of this.members) if (!best || member.waiting.length < best.waiting.length) best = member;
    if (!best) return this.start();
    const isLast = this.members.size === this.size - 1;
    const hasUse = best.waiting.length > 0 && this.members.size < this.size && (!isLast || this.hasIdleCore());
    if (best.waiting.length === 0) this.saturated = undefined;
    return hasUse ? this.start() : best;
  }

  /** The last core is the target's, unless the workers have been saturated for a while and it stood idle. */
  private hasIdleCore(): boolean {
    const now = performance.now();
    this.saturated ??= { since: now, cpu: process.cpuUsage() };
    const elapsed = now - this.saturated.since;
    if (elapsed < SATURATED_MS) return false;
    const { user, system } = process.cpuUsage(this.saturated.cpu);
    this.saturated = undefined;
    return (user + system) / 1000 / elapsed < this.size - IDLE_CORE_SHARE;
  }

  private start(): Member {
    const worker = new Worker(createRequire(import.meta.url).resolve('#extract-worker'), {
      resourceLimits: LIMITS,
      execArgv: [],
    });
    const member: Member = { worker, waiting: [], scanners: new Set(), resultSizes: [] };
    const lose = (reason: unknown): void => {
      this.members.delete(member);
      // Its code is not there, so another would fare no better.
      const kind = codeOf(reason) === 'MODULE_NOT_FOUND' ? 'fatal' : 'retry';
      for (const { reject } of member.waiting.splice(0))
        reject(new Failure(kind, `a worker thread stopped: ${messageOf(reason)}`));
    };
    worker.on('message', (reply: Reply) => {
      const next = member.waiting.shift();
      if ('error' in reply) return next?.reject(new Error(reply.error));
      member.resultSizes = buffersOf(reply.result)
        .slice(1)
        .map(({ byteLength }) => byteLength);
      next?.resolve(reply.result);
    });
    worker.on('error', lose);
    worker.on('exit', (code) => lose(`exit code ${code}`));
    this.members.add(member);
    return member;
  }
}
