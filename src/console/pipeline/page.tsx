import { pathOf } from '../api/client.ts';
import { usePoll } from '../api/poll.ts';
import type { InspectedPipeline } from '../api/types.ts';
import { words } from '../format.ts';
import { Banner, Waiting } from '../parts/banner.tsx';
import { Missing } from '../parts/empty.tsx';
import { Heading } from '../parts/heading.tsx';
import { Status, statusOf } from '../parts/status.tsx';
import { Tabs } from '../parts/tabs.tsx';
import { linkTo } from '../route.ts';
import { Actions } from './actions.tsx';
import { Definition } from './definition.tsx';
import { Overview } from './overview.tsx';
import { Rejects } from './rejects.tsx';
import { Files, Partitions } from './streams.tsx';

function tabsOf(pipeline: InspectedPipeline) {
  const { database, name, definition, lag_unit, files_total, records_rejected } = pipeline;
  return [
    { id: 'overview', label: 'Overview', view: <Overview pipeline={pipeline} /> },
    lag_unit === 'messages'
      ? { id: 'partitions', label: 'Partitions', view: <Partitions pipeline={pipeline} /> }
      : { id: 'files', label: 'Files', total: files_total, view: <Files pipeline={pipeline} /> },
    { id: 'rejects', label: 'Rejected', total: records_rejected, view: <Rejects pipeline={pipeline} /> },
    ...(definition === null
      ? []
      : [{ id: 'definition', label: 'Definition', view: <Definition pipeline={pipeline} text={definition} /> }]),
  ].map((tab) => ({ ...tab, href: linkTo(['pipelines', database, name, tab.id]) }));
}

export function PipelinePage({ database, name, tab }: { database: string; name: string; tab?: string }) {
  const polled = usePoll<InspectedPipeline>(pathOf({ database, name }));
  const pipeline = polled.data;
  if (polled.error?.status === 404)
    return <Missing>{polled.error.message} It may have been dropped or renamed.</Missing>;
  if (!pipeline) return <Waiting on={polled} />;
  const tabs = tabsOf(pipeline);
  const current = tabs.find(({ id }) => id === tab) ?? tabs[0];
  return (
    <>
      <div class="page-head">
        <div>
          <div class="titled">
            <Heading title={pipeline.name} />
            <span role="status">
              <Status of={statusOf(pipeline)} />
            </span>
          </div>
          <p class="muted wrapped">
            {words(pipeline.mode)} pipeline in <bdi>{pipeline.database}</bdi> · {pipeline.source} · {pipeline.format}
          </p>
        </div>
        <Actions pipeline={pipeline} />
      </div>
      <Waiting on={polled} />
      {pipeline.message && <Banner tone={pipeline.status === 'FAILED' ? 'bad' : 'warn'}>{pipeline.message}</Banner>}
      <Tabs name="Views of the pipeline" tabs={tabs} current={current.id} />
      <div key={pipeline.id} class="stack">
        {current.view}
      </div>
    </>
  );
}
