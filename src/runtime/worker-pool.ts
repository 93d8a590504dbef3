import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { Failure, messageOf } from '../core/errors.ts';
import type { Reply, Request, ScanJob, Scanned, ScannerSpec } from './worker-messages.ts';

export interface RemoteScanner {
  scan(job: ScanJob): Promise<Scanned>;
  close(): void;
}

interface Member {
  readonly worker: Worker;
  readonly waiting: { resolve(scanned: Scanned): void; reject(error: unknown): void }[];
  readonly scanners: Set<number>;
}

/** Scanners make few objects, so a small nursery costs nothing and saves memory. */
const LIMITS = { maxYoungGenerationSizeMb: 8 };

/** Threads that scan slices, up to one a core, started as they are needed. */
export class WorkerPool {
  readonly size = availableParallelism();
  private readonly members = new Set<Member>();
  private lastScanner = 0;

  /** Starts the first thread, so that it is ready when the first slice is. */
  warm(): void {
    if (this.members.size === 0) this.start();
  }

  open(spec: ScannerSpec): RemoteScanner {
    const scanner = ++this.lastScanner;
    return {
      scan: (job) => {
        const member = this.leastBusy();
        const request: Request = { kind: 'scan', scanner, spec: member.scanners.has(scanner) ? undefined : spec, job };
        member.scanners.add(scanner);
        member.worker.postMessage(request, [job.bytes.buffer]);
        return new Promise((resolve, reject) => member.waiting.push({ resolve, reject }));
      },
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
    return best && (best.waiting.length === 0 || this.members.size >= this.size) ? best : this.start();
  }

  private start(): Member {
    const worker = new Worker(createRequire(import.meta.url).resolve('#extract-worker'), {
      resourceLimits: LIMITS,
      execArgv: [],
    });
    const member: Member = { worker, waiting: [], scanners: new Set() };
    const lose = (reason: unknown): void => {
      this.members.delete(member);
      for (const { reject } of member.waiting.splice(0))
        reject(new Failure('retry', `a worker thread stopped: ${messageOf(reason)}`));
    };
    worker.on('message', (reply: Reply) => {
      const next = member.waiting.shift();
      if ('scanned' in reply) next?.resolve(reply.scanned);
      else next?.reject(new Error(reply.error));
    });
    worker.on('error', lose);
    worker.on('exit', (code) => lose(`exit code ${code}`));
    this.members.add(member);
    return member;
  }
}
