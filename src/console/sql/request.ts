import { useEffect, useRef, useState } from 'preact/hooks';
import { type ApiError, call } from '../api/client.ts';
import type { Failure, Results } from '../api/types.ts';

interface State {
  readonly isUnderWay?: boolean;
  readonly answer?: Results & { ms: number; isPreview: boolean };
  readonly failure?: Failure;
}

export interface Request extends State {
  /** Does nothing while another is under way. */
  send(path: string, body: object): Promise<void>;
  cancel(): void;
}

function failureOf(error: ApiError, signal: AbortSignal): Failure {
  if (signal.aborted) return { message: 'Cancelled. What had finished stays done.' };
  return error.isUnanswered ? { message: `${error.message} It may or may not have run this.` } : error.failure;
}

/** A request that gives results. Leaving the page cancels it. */
export function useRequest(): Request {
  const [state, setState] = useState<State>({});
  const underWay = useRef<AbortController>(undefined);
  const cancel = (): void => underWay.current?.abort();
  useEffect(() => cancel, []);

  async function send(path: string, body: object): Promise<void> {
    if (underWay.current) return;
    underWay.current = new AbortController();
    const { signal } = underWay.current;
    const began = performance.now();
    setState({ isUnderWay: true });
    try {
      const results = await call<Results>('POST', path, body, signal);
      setState({
        answer: { ...results, ms: Math.round(performance.now() - began), isPreview: path.endsWith('preview') },
      });
    } catch (error) {
      setState({ failure: failureOf(error as ApiError, signal) });
    } finally {
      underWay.current = undefined;
    }
  }
  return { ...state, send, cancel };
}
