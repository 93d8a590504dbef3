import type { Format, Messaging, Scanning } from '../core/format.ts';
import { unpackers } from '../registry.ts';
import { GroupSteps } from './decode-groups.ts';
import { scanMessages } from './scan-messages.ts';
import type { DecodeJob, Job, MessageJob, Result, ScanJob, ScannerSpec } from './worker-messages.ts';

export interface Scan {
  run(job: Job): Result | Promise<Result>;
  forget?(group: number): void;
}

export async function createScan(
  { options, fields, source, metadataKeys }: ScannerSpec,
  format: Format,
): Promise<Scan> {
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
