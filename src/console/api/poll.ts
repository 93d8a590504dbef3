import { useEffect, useState } from 'preact/hooks';
import { type ApiError, get } from './client.ts';

export interface Polled<Data> {
  /** The last that came, which outlasts an error. */
  readonly data?: Data;
  readonly error?: ApiError;
}

interface Polling<Data> {
  readonly everyMs?: number;
  /** Keeps the answer that it has. */
  readonly isPaused?: boolean;
  readonly load?: (previous: Data | undefined, signal: AbortSignal) => Promise<Data>;
}

const HISTORY_MS = 15 * 60_000;

/**
 * Keeps an answer fresh, with one request at a time, and none while the tab is hidden.
 * When the path changes, the old answer stays until the new one comes.
 */
export function usePoll<Data>(path: string, { everyMs = 1000, isPaused, load }: Polling<Data> = {}): Polled<Data> {
  const [state, setState] = useState<Polled<Data> & { path?: string }>({});
  useEffect(() => {
    const ending = new AbortController();
    const { signal } = ending;
    let data = state.path === path ? state.data : undefined;
    let timer: ReturnType<typeof setTimeout>;
    async function poll(): Promise<void> {
      if (!data || !(document.hidden || isPaused)) {
        try {
          data = await (load ? load(data, signal) : get<Data>(path, signal));
          if (!signal.aborted) setState({ path, data });
        } catch (error) {
          if (!signal.aborted) setState({ path, data, error: error as ApiError });
        }
      }
      if (!signal.aborted) timer = setTimeout(poll, everyMs);
    }
    void poll();
    return () => {
      ending.abort();
      clearTimeout(timer);
    };
  }, [path, isPaused]);
  return state;
}

/** Asks only for the samples that it lacks. */
export function useHistory<Sample extends { at: number }>(path: string): Sample[] {
  const load = async (previous: Sample[] = [], signal: AbortSignal): Promise<Sample[]> => {
    const { samples } = await get<{ samples: Sample[] }>(`${path}?since=${previous.at(-1)?.at ?? 0}`, signal);
    const oldest = (samples.at(-1)?.at ?? 0) - HISTORY_MS;
    return [...previous.filter(({ at }) => at > oldest), ...samples];
  };
  return usePoll(path, { load }).data ?? [];
}
