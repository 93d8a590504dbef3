import { EMPTY, merge, type Observable, tap } from 'rxjs';
import { PenstockError } from '../../core/errors.ts';
import type { Ledger, Source, StreamRead } from '../../core/source.ts';
import type { Checkpoint } from '../../core/stream.ts';
import { EmptyFields } from '../../runtime/empty-fields.ts';
import type { Extracted } from '../../runtime/extract.ts';
import { flowOf } from '../../runtime/flow.ts';
import type { BoundBranch } from '../plan/bind-branch.ts';
import { type MappingContext, mapping } from './mapping.ts';

// Merged sources share a ledger, and each has the streams whose ids start with its key.

const prefixOf = ({ key }: BoundBranch): string => key && `${key}:`;

function ledgerFor(branch: BoundBranch, ledger: Ledger): Ledger {
  const prefix = prefixOf(branch);
  if (!prefix) return ledger;
  const copy = (): Map<string, Checkpoint> =>
    new Map(
      [...ledger.checkpoints].flatMap(([id, each]) => (id.startsWith(prefix) ? [[id.slice(prefix.length), each]] : [])),
    );
  // Sources look streams up all the time, and list them seldom.
  const checkpoints: ReadonlyMap<string, Checkpoint> = {
    get: (id) => ledger.checkpoints.get(prefix + id),
    has: (id) => ledger.checkpoints.has(prefix + id),
    get size() {
      return copy().size;
    },
    keys: () => copy().keys(),
    values: () => copy().values(),
    entries: () => copy().entries(),
    forEach: (visit) => copy().forEach(visit),
    [Symbol.iterator]: () => copy().entries(),
  };
  return { checkpoints, note: (id, note) => ledger.note(prefix + id, note) };
}

function prefixed(read: StreamRead, prefix: string): StreamRead {
  return {
    streamId: prefix + read.streamId,
    name: read.name,
    from: read.from,
    metadata: (key) => read.metadata(key),
    mark: (previous, bytes) => read.mark(previous, bytes),
    cancel: () => read.cancel(),
    finish: (outcome) => read.finish(outcome),
  };
}

/** All that the engine asks of a merge as a whole. Its records come from `mergedFlow`. */
export function mergedSource(branches: readonly BoundBranch[]): Source {
  return {
    fingerprint: `merge(${branches.map(({ key, root }) => `${key}=${root.source.fingerprint}`).join(', ')})`,
    open: () => EMPTY,
    locate: () => Promise.reject(new PenstockError('SET OFFSETS cannot move a pipeline that merges sources.')),
    acknowledger(context) {
      const all = branches.map((branch) =>
        branch.root.source.acknowledger?.({ ...context, ledger: ledgerFor(branch, context.ledger) }),
      );
      return {
        advanced: () => all.forEach((each) => void each?.advanced()),
        close: async () => void (await Promise.all(all.map((each) => each?.close()))),
      };
    },
  };
}

export function mergedFlow(
  branches: readonly BoundBranch[],
  context: Omit<MappingContext, 'branch' | 'readOf'>,
): Observable<Extracted> {
  const { resources, account, settings } = context;
  const { furthestOf, warn } = settings;
  const flows = branches.map((branch) => {
    const { root } = branch;
    const prefix = prefixOf(branch);
    const reads = new WeakMap<StreamRead, StreamRead>();
    const readOf = (read: StreamRead): StreamRead =>
      reads.get(read) ?? (reads.set(read, prefixed(read, prefix)).get(read) as StreamRead);
    const emptyFields = new EmptyFields(root);
    return flowOf(root, resources, account, {
      ...settings,
      ledger: ledgerFor(branch, settings.ledger),
      furthestOf: furthestOf && ((id) => furthestOf(prefix + id)),
    }).pipe(
      tap((event) => emptyFields.take(event, warn)),
      mapping({ ...context, branch, readOf }),
    );
  });
  return merge(...flows);
}
