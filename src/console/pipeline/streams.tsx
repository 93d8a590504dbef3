import type { FileRow, PartitionRow, Pipeline, StreamCounts } from '../api/types.ts';
import { baseName, bytes, count, timestamp, words } from '../format.ts';
import { Empty } from '../parts/empty.tsx';
import { Count } from '../parts/figures.tsx';
import { Status } from '../parts/status.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { route, setQuery } from '../route.ts';
import { Paged } from './paged.tsx';

const STATUSES = [
  'PENDING',
  'LOADING',
  'WAITING',
  'LOADED',
  'LOADED_WITH_ERRORS',
  'CHANGED',
  'FAILED',
  'VANISHED',
  'RETRACTED',
];

const known = <Value,>(value: Value | null, show: (value: Value) => string): string =>
  value === null ? '–' : show(value);

const COUNTS: Column<StreamCounts>[] = [
  { title: 'Loaded', class: 'number', cell: (row) => <Count of={row.records_loaded} /> },
  { title: 'Filtered', class: 'number wide', cell: (row) => <Count of={row.records_filtered} /> },
  { title: 'Rejected', class: 'number', cell: (row) => <Count of={row.records_failed} tone="warn" /> },
];

const FILES: Column<FileRow>[] = [
  {
    title: 'File',
    class: 'main',
    cell: ({ filename, status_message }) => (
      <>
        <p class="mono wrapped">{baseName(filename)}</p>
        <p class="muted small clipped" title={filename}>
          {filename.slice(0, -baseName(filename).length)}
        </p>
        {status_message && <p class="small wrapped">{status_message}</p>}
      </>
    ),
  },
  { title: 'Status', cell: ({ status }) => <Status of={status} /> },
  {
    title: 'Progress',
    class: 'wide',
    cell: ({ bytes_loaded, file_size }) =>
      file_size ? <progress aria-label="Committed" value={bytes_loaded ?? 0} max={file_size} /> : null,
  },
  { title: 'Size', class: 'number', cell: (file) => known(file.file_size, bytes) },
  ...COUNTS,
  { title: 'Modified', class: 'number wide muted', cell: (file) => known(file.modified_at, timestamp) },
];

const PARTITIONS: Column<PartitionRow>[] = [
  { title: 'Topic', class: 'main', cell: ({ topic }) => <p class="mono wrapped">{topic}</p> },
  { title: 'Partition', class: 'number', cell: (row) => row.partition_id },
  { title: 'Next offset', class: 'number', cell: (row) => known(row.next_offset, count) },
  { title: 'End offset', class: 'number wide', cell: (row) => known(row.end_offset, count) },
  { title: 'Lag', class: 'number', cell: (row) => known(row.lag, count) },
  ...COUNTS,
];

export function Files({ pipeline }: { pipeline: Pipeline }) {
  const { status = '' } = route.value.query;
  const toolbar = (
    <label class="inline">
      Status
      <select
        value={status}
        onChange={({ currentTarget }) => setQuery({ status: currentTarget.value, page: undefined })}
      >
        <option value="">Any</option>
        {STATUSES.map((each) => (
          <option key={each} value={each}>
            {words(each)}
          </option>
        ))}
      </select>
    </label>
  );
  const empty = (
    <Empty title={status ? 'No file has this status' : 'No files yet'}>
      {!status && (
        <p>A running pipeline lists each file that it finds. If you expected some, check its path and filter.</p>
      )}
    </Empty>
  );
  return (
    <Paged<FileRow> pipeline={pipeline} list="files" filter={status ? { status } : {}} toolbar={toolbar} empty={empty}>
      {(files) => <Table name="Files" columns={FILES} rows={files} />}
    </Paged>
  );
}

export function Partitions({ pipeline }: { pipeline: Pipeline }) {
  const empty = (
    <Empty title="No partitions yet">
      <p>They are listed once the pipeline has started and reached its broker.</p>
    </Empty>
  );
  return (
    <Paged<PartitionRow> pipeline={pipeline} list="partitions" empty={empty}>
      {(partitions) => <Table name="Partitions" columns={PARTITIONS} rows={partitions} />}
    </Paged>
  );
}
