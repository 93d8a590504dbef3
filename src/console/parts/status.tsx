import type { Pipeline } from '../api/types.ts';
import { words } from '../format.ts';

/** Of pipelines and of files. Any other is plain. */
const TONES: Record<string, string> = {
  RUNNING: 'good live',
  LOADING: 'good live',
  COMPLETED: 'done',
  LOADED: 'done',
  RETRYING: 'warn live',
  STOPPING: 'warn',
  LOADED_WITH_ERRORS: 'warn',
  CHANGED: 'bad',
  VANISHED: 'bad',
  FAILED: 'bad',
};

export function statusOf({ status, retrying }: Pipeline): string {
  return retrying && status === 'RUNNING' ? 'RETRYING' : status;
}

export function Status({ of }: { of: string }) {
  return <span class={`status ${TONES[of] ?? ''}`}>{words(of)}</span>;
}
