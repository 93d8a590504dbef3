import type { Format } from '../core/format.ts';
import { createScan } from './create-scan.ts';
import type { Job, Scanned, ScannedMessages, ScannerSpec } from './worker-messages.ts';
import type { RemoteScanner } from './worker-pool.ts';

/** Scans on this thread, for a format that workers do not have. */
export function localScanner(spec: ScannerSpec, format: Format): RemoteScanner {
  const scan = createScan(spec, format);
  const run = async (job: Job) => (await scan).run(job);
  return {
    scan: (job) => run(job) as Promise<Scanned>,
    scanMessages: (job) => run(job) as Promise<ScannedMessages>,
    decode() {
      throw new Error('a local format has no groups');
    },
    close: () => {},
  };
}
