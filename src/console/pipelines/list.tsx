import { useContext } from 'preact/hooks';
import type { Pipeline } from '../api/types.ts';
import { amount, short } from '../format.ts';
import { Choice } from '../parts/choice.tsx';
import { Empty } from '../parts/empty.tsx';
import { Count } from '../parts/figures.tsx';
import { Pager, pageOf } from '../parts/pager.tsx';
import { Status, statusOf } from '../parts/status.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { Actions } from '../pipeline/actions.tsx';
import { linkTo, pageInRoute, route, setQuery, turnTo } from '../route.ts';
import { CanWrite } from '../shell/access.ts';
import { Sparkline, useRecentRates } from './sparkline.tsx';

export const isRunning = ({ status }: Pipeline): boolean => status === 'RUNNING';
export const isInTrouble = ({ status, retrying, files_failed }: Pipeline): boolean =>
  status === 'FAILED' || retrying || files_failed > 0;

const FILTERS = [
  { value: '', label: 'All', takes: () => true },
  { value: 'running', label: 'Running', takes: isRunning },
  { value: 'trouble', label: 'In trouble', takes: isInTrouble },
  { value: 'idle', label: 'Not running', takes: (pipeline: Pipeline) => !isRunning(pipeline) },
];

const byName = new Intl.Collator('en', { numeric: true }).compare;
const fullName = ({ database, name }: Pipeline): string => (database === 'warehouse' ? name : `${database}.${name}`);
const course = ({ source, format, tables }: Pipeline): string => `${source} · ${format} → ${tables.join(', ')}`;

function Name({ of }: { of: Pipeline }) {
  const note = of.message ?? course(of);
  return (
    <>
      <a class="clipped name" href={linkTo(['pipelines', of.database, of.name])} title={fullName(of)}>
        {fullName(of)}
      </a>
      <span class={`clipped small ${of.status === 'FAILED' ? 'bad' : 'muted'}`} title={note}>
        {note}
      </span>
    </>
  );
}

export function PipelineList({ pipelines }: { pipelines: readonly Pipeline[] }) {
  const rates = useRecentRates(pipelines);
  const { search = '', show } = route.value.query;
  const filter = FILTERS.find(({ value }) => value === show) ?? FILTERS[0];
  // By name, so that a row does not move from under the pointer.
  const found = pipelines
    .filter(
      (each) => filter.takes(each) && `${fullName(each)} ${course(each)}`.toLowerCase().includes(search.toLowerCase()),
    )
    .sort((left, right) => byName(fullName(left), fullName(right)));

  const columns: Column<Pipeline>[] = [
    { title: 'Pipeline', class: 'main', cell: (each) => <Name of={each} /> },
    { title: 'Status', cell: (each) => <Status of={statusOf(each)} /> },
    {
      title: 'Records/s',
      class: 'number roomy',
      cell: (each) => (
        <span class="rate">
          <Sparkline rates={rates.get(each.id)} />
          {isRunning(each) ? <span>{short(each.records_per_second)}</span> : <span class="muted">–</span>}
        </span>
      ),
    },
    {
      title: 'Lag',
      class: 'number wide',
      cell: ({ lag, lag_unit }) => (lag ? amount(lag, lag_unit) : <Count of={0} />),
    },
    { title: 'Loaded', class: 'number wide', cell: (each) => <Count of={each.records_loaded} /> },
    { title: 'Rejected', class: 'number wide', cell: (each) => <Count of={each.records_rejected} tone="warn" /> },
  ];
  if (useContext(CanWrite))
    columns.push({ title: <span class="unseen">Actions</span>, cell: (each) => <Actions pipeline={each} isInRow /> });

  return (
    <section class="card">
      <div class="toolbar">
        <input
          type="search"
          aria-label="Search pipelines"
          placeholder="Search by name, source or table"
          value={search}
          onInput={({ currentTarget }) => setQuery({ search: currentTarget.value, page: undefined })}
        />
        <Choice
          name="Show"
          options={FILTERS}
          value={filter.value}
          onChange={(show) => setQuery({ show, page: undefined })}
        />
      </div>
      {found.length > 0 ? (
        <Table name="Pipelines" columns={columns} rows={pageOf(found, pageInRoute())} keyOf={({ id }) => id} />
      ) : (
        <Empty title="No pipeline matches">
          <a href="#/pipelines">Show them all</a>
        </Empty>
      )}
      <Pager page={pageInRoute()} total={found.length} onTurn={turnTo} />
    </section>
  );
}
