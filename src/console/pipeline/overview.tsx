import { pathOf } from '../api/client.ts';
import { useHistory } from '../api/poll.ts';
import type { Pipeline, Sample } from '../api/types.ts';
import { amount, count, plural } from '../format.ts';
import { Charts, type Line, REJECTS, THROUGHPUT } from '../parts/charts.tsx';
import { type Figure, Figures } from '../parts/figures.tsx';
import { OperatorGraph } from './graph.tsx';

function figuresOf(pipeline: Pipeline): Figure[] {
  const { records_loaded, records_filtered, records_rejected, files_done, files_failed, files_total } = pipeline;
  const files: Figure = {
    name: 'Files',
    value: `${count(files_done)} of ${count(files_total)}`,
    note: files_failed ? `${plural(files_failed, 'file')} in trouble` : 'read to their end',
    tone: files_failed > 0 && 'bad',
  };
  const lag: Figure = { name: 'Lag', value: amount(pipeline.lag, pipeline.lag_unit), note: 'not yet committed' };
  return [
    { name: 'Loaded', value: count(records_loaded), note: 'records committed' },
    { name: 'Filtered', value: count(records_filtered), note: 'left out by WHERE' },
    { name: 'Rejected', value: count(records_rejected), note: 'bad records', tone: records_rejected > 0 && 'warn' },
    pipeline.lag_unit === 'bytes' ? files : lag,
  ];
}

export function Overview({ pipeline }: { pipeline: Pipeline }) {
  const samples = useHistory<Sample>(`${pathOf(pipeline)}/history`);
  const lag: Line<Sample> = { title: 'Lag', unit: pipeline.lag_unit, tone: 'lag', of: (sample) => sample.lag };
  return (
    <>
      <Figures of={figuresOf(pipeline)} />
      <OperatorGraph pipeline={pipeline} />
      <Charts<Sample> lines={[THROUGHPUT, lag, REJECTS]} samples={samples} />
    </>
  );
}
