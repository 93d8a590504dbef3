const turns = new WeakMap<object, Map<string, Promise<unknown>>>();

/** Runs `work` once all that came before it with the same owner and key has ended. Only the wait heeds `signal`. */
export function exclusively<Result>(
  owner: object,
  key: string,
  work: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const byKey = turns.get(owner) ?? new Map<string, Promise<unknown>>();
  const before = byKey.get(key) ?? Promise.resolve();
  const result = new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    signal?.addEventListener('abort', () => reject(signal.reason));
    before.then(resolve);
  }).then(work);
  turns.set(
    owner,
    byKey.set(
      key,
      Promise.allSettled([before, result]).then(() => {}),
    ),
  );
  return result;
}
