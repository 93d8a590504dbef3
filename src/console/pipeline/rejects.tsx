import { useContext } from 'preact/hooks';
import type { Pipeline, RejectRow } from '../api/types.ts';
import { baseName, count, timestamp } from '../format.ts';
import { Empty } from '../parts/empty.tsx';
import { Icon } from '../parts/icon.tsx';
import { Verbatim } from '../parts/verbatim.tsx';
import { route, setQuery } from '../route.ts';
import { CanWrite } from '../shell/access.ts';
import { act } from './actions.tsx';
import { Paged } from './paged.tsx';

const idOf = ({ source_name, record_number, position, created_at }: RejectRow): string =>
  `${source_name}:${record_number}:${position}:${created_at}`;

function Particulars({ reject, pipeline }: { reject: RejectRow; pipeline: Pipeline }) {
  const canWrite = useContext(CanWrite);
  const place = pipeline.lag_unit === 'messages' ? 'offset' : 'line or row';
  const startWithNoLimit = (): void => {
    setQuery({ open: undefined });
    void act('start', pipeline, { error_limit: -1 });
  };
  return (
    <dl class="particulars">
      <dt>Reason</dt>
      <dd>{reject.error_message}</dd>
      <dt>Column</dt>
      <dd>{reject.column_name === null ? 'The whole record' : <code>{reject.column_name}</code>}</dd>
      <dt>Place</dt>
      <dd>
        <code>{reject.source_name}</code>, {place} {count(reject.record_number)}
      </dd>
      <dt>Rejected</dt>
      <dd>{timestamp(reject.created_at)}</dd>
      <dt>Raw text</dt>
      <dd>
        <pre class="code">
          <Verbatim text={reject.raw} />
        </pre>
      </dd>
      {reject.blocking && (
        <>
          <dt>Blocking</dt>
          <dd>
            <p>The pipeline failed at this record, and reads it again when it is next started.</p>
            {canWrite && (
              <button type="button" onClick={startWithNoLimit}>
                <Icon name="play" /> Start with no error limit
              </button>
            )}
          </dd>
        </>
      )}
    </dl>
  );
}

function Reject({ reject, pipeline }: { reject: RejectRow; pipeline: Pipeline }) {
  const isOpen = route.value.query.open === idOf(reject);
  return (
    <li>
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => setQuery({ open: isOpen ? undefined : idOf(reject) })}
      >
        <Icon name="right" />
        <span class="clipped">
          {reject.blocking && <span class="status bad">Blocking</span>}{' '}
          {reject.column_name !== null && <code class="muted">{reject.column_name}</code>} {reject.error_message}
        </span>
        <span class="clipped mono muted">
          {baseName(reject.source_name)}:{reject.record_number}
        </span>
        <span class="muted small wide">{timestamp(reject.created_at)}</span>
      </button>
      {isOpen && <Particulars reject={reject} pipeline={pipeline} />}
    </li>
  );
}

export function Rejects({ pipeline }: { pipeline: Pipeline }) {
  // Newer records would push the open one off the page.
  const { open } = route.value.query;
  const toolbar = (
    <p class="muted">
      Newest first.{' '}
      {open && (
        <>
          Paused while a record is open.{' '}
          <button type="button" class="link" onClick={() => setQuery({ open: undefined })}>
            Resume
          </button>
        </>
      )}
    </p>
  );
  const empty = (
    <Empty title="No rejected records">
      <p>A record that is malformed, does not convert or breaks a constraint is kept here, with the reason.</p>
    </Empty>
  );
  return (
    <Paged<RejectRow> pipeline={pipeline} list="rejects" isPaused={!!open} toolbar={toolbar} empty={empty}>
      {(rejects) => (
        <ul class="rejects" aria-label="Rejected records">
          {rejects.map((reject) => (
            <Reject key={idOf(reject)} reject={reject} pipeline={pipeline} />
          ))}
        </ul>
      )}
    </Paged>
  );
}
