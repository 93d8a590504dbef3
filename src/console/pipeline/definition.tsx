import { pathOf } from '../api/client.ts';
import type { Pipeline } from '../api/types.ts';
import { Icon } from '../parts/icon.tsx';
import { Highlighted } from '../sql/highlight.tsx';
import { Outcome } from '../sql/outcome.tsx';
import { useRequest } from '../sql/request.ts';

export function Definition({ pipeline, text }: { pipeline: Pipeline; text: string }) {
  const request = useRequest();
  return (
    <>
      <section class="card">
        <div class="toolbar">
          <p class="muted">
            Secrets are masked. To change it, run <code>CREATE OR REPLACE</code>, which keeps its position.
          </p>
          <button type="button" onClick={() => request.send(`${pathOf(pipeline)}/preview`, {})}>
            <Icon name="eye" /> Preview
          </button>
        </div>
        <pre class="definition">
          <Highlighted sql={text} />
        </pre>
      </section>
      <Outcome of={request} />
    </>
  );
}
