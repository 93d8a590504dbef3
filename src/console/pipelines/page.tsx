import { useContext } from 'preact/hooks';
import { useHistory, usePoll } from '../api/poll.ts';
import type { Pipeline, Total } from '../api/types.ts';
import { count, plural } from '../format.ts';
import { Waiting } from '../parts/banner.tsx';
import { Charts, type Line, REJECTS, THROUGHPUT } from '../parts/charts.tsx';
import { Empty } from '../parts/empty.tsx';
import { Heading } from '../parts/heading.tsx';
import { Icon } from '../parts/icon.tsx';
import { linkTo } from '../route.ts';
import { CanWrite } from '../shell/access.ts';
import { EXAMPLES } from '../sql/examples.ts';
import { isInTrouble, isRunning, PipelineList } from './list.tsx';

const LAGS: Line<Total>[] = [
  { title: 'File lag', unit: 'bytes', tone: 'lag', of: (total) => total.lag_bytes },
  { title: 'Kafka lag', unit: 'messages', tone: 'lag', of: (total) => total.lag_messages },
];

function Activity({ pipelines }: { pipelines: readonly Pipeline[] }) {
  const lags = LAGS.filter(({ unit }) => pipelines.some(({ lag_unit }) => lag_unit === unit));
  return <Charts<Total> lines={[THROUGHPUT, ...lags, REJECTS]} samples={useHistory<Total>('history')} />;
}

function Welcome({ canWrite }: { canWrite: boolean }) {
  return (
    <div class="card">
      <Empty title="No pipelines yet">
        <p>
          A pipeline reads a source and loads each record into a table exactly once.{' '}
          {canWrite ? 'Pick a source to start from an example.' : 'Creating one takes the full token.'}
        </p>
        {canWrite && (
          <div class="starters">
            {EXAMPLES.map(({ id, label, purpose }) => (
              <a key={id} href={linkTo(['sql'], { example: id })}>
                <strong>{label}</strong> <span class="muted">{purpose}</span>
              </a>
            ))}
          </div>
        )}
      </Empty>
    </div>
  );
}

function Tally({ of }: { of: readonly Pipeline[] }) {
  const troubled = of.filter(isInTrouble).length;
  return (
    <p class="muted">
      {count(of.filter(isRunning).length)} of {plural(of.length, 'pipeline')} running
      {troubled > 0 && ' · '}
      {troubled > 0 && (
        <a class="bad" href={linkTo(['pipelines'], { show: 'trouble' })}>
          {count(troubled)} in trouble
        </a>
      )}
    </p>
  );
}

export function PipelinesPage() {
  const polled = usePoll<{ pipelines: Pipeline[] }>('pipelines');
  const pipelines = polled.data?.pipelines;
  const canWrite = useContext(CanWrite);
  return (
    <>
      <div class="page-head">
        <div>
          <Heading title="Pipelines" />
          {pipelines?.length ? <Tally of={pipelines} /> : null}
        </div>
        {canWrite && (
          <a class="button primary" href={linkTo(['sql'], { example: EXAMPLES[0].id })}>
            <Icon name="plus" /> New pipeline
          </a>
        )}
      </div>
      <Waiting on={polled} />
      {pipelines?.length === 0 && <Welcome canWrite={canWrite} />}
      {pipelines?.length ? (
        <>
          <Activity pipelines={pipelines} />
          <PipelineList pipelines={pipelines} />
        </>
      ) : null}
    </>
  );
}
