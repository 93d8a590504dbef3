import { Fragment } from 'preact';
import { pathOf } from '../api/client.ts';
import { usePoll } from '../api/poll.ts';
import type { Graph, Pipeline, Stage } from '../api/types.ts';
import { amount, percent } from '../format.ts';
import { Waiting } from '../parts/banner.tsx';
import { Icon } from '../parts/icon.tsx';

const TITLES = { source: 'Source', extract: 'Extract', load: 'Transform' };
const PACES = {
  source: 'Reading the source sets the pace.',
  extract: 'Parsing sets the pace.',
  load: 'The SELECT and the commit set the pace.',
};
const SHARES = ['busy', 'blocked', 'idle'] as const;
/** A stage that waits for the next for this share of the time is under backpressure. */
const HELD = 0.25;

const isHeld = ({ blocked }: Stage): boolean => blocked >= HELD;

function verdictOf({ status, retrying }: Pipeline, { stages, bottleneck }: Graph): string {
  if (status !== 'RUNNING') return 'It is not running.';
  if (retrying) return 'It is waiting out an outage.';
  const held = stages.filter(isHeld).map(({ id }) => TITLES[id].toLowerCase());
  const pressure = held.length > 0 ? `Backpressure holds ${held.join(' and ')}.` : 'No backpressure.';
  if (bottleneck) return `${PACES[bottleneck]} ${pressure}`;
  return held.length > 0 || stages.some(({ rate }) => rate > 0) ? pressure : 'Waiting for new data.';
}

function StageNode({ stage, isBottleneck }: { stage: Stage; isBottleneck: boolean }) {
  return (
    <li class={isBottleneck ? 'node bottleneck' : 'node'}>
      <h3>
        <Icon name={stage.id} /> {TITLES[stage.id]} {isBottleneck && <span class="tag">Bottleneck</span>}
      </h3>
      <p class="muted small">{stage.label}</p>
      <p class="value">{amount(stage.rate, stage.unit)}/s</p>
      <div class="shares" aria-hidden="true">
        {SHARES.map((share) => (
          <span key={share} class={share} style={{ width: percent(stage[share]) }} />
        ))}
      </div>
      <p class="legend">
        {SHARES.map((share) => (
          <span key={share} class={share}>
            {percent(stage[share])} {share}{' '}
          </span>
        ))}
      </p>
    </li>
  );
}

export function OperatorGraph({ pipeline }: { pipeline: Pipeline }) {
  const polled = usePoll<Graph>(`${pathOf(pipeline)}/graph`);
  const graph = polled.data;
  return (
    <section>
      <div class="section-head">
        <h2>Operators</h2>
        <p class="muted">{graph && verdictOf(pipeline, graph)}</p>
      </div>
      <Waiting on={polled} />
      {graph && (
        <ol class="card graph" aria-label="Operators">
          {graph.stages.map((stage) => (
            <Fragment key={stage.id}>
              <StageNode stage={stage} isBottleneck={stage.id === graph.bottleneck} />
              <li class={`edge ${stage.rate > 0 ? 'flowing' : ''} ${isHeld(stage) ? 'held' : ''}`} aria-hidden="true" />
            </Fragment>
          ))}
          <li class="targets">
            {graph.tables.map((table) => (
              <div key={table} class="node">
                <h3>
                  <Icon name="table" /> Target
                </h3>
                <p class="clipped mono" title={table}>
                  {table}
                </p>
              </div>
            ))}
          </li>
        </ol>
      )}
    </section>
  );
}
