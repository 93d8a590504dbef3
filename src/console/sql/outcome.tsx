import type { Failure } from '../api/types.ts';
import { count } from '../format.ts';
import { Banner } from '../parts/banner.tsx';
import { Icon } from '../parts/icon.tsx';
import type { Request } from './request.ts';
import { Result } from './result.tsx';

const TONES = { info: 'muted', warning: 'warn', error: 'bad' };

export function Outcome({ of, onLocate }: { of: Request; onLocate?(failure: Failure): void }) {
  const { isUnderWay, answer, failure } = of;
  return (
    <div class="stack outcome">
      <p role="status" class="verdict">
        {isUnderWay && (
          <>
            <span class="status good live">Running</span>
            <button type="button" class="link" onClick={of.cancel}>
              Cancel
            </button>
          </>
        )}
        {answer && (
          <>
            <Icon name="check" />
            {answer.isPreview ? 'A preview. Nothing was stored.' : `Done in ${count(answer.ms)} ms.`}
          </>
        )}
      </p>
      {failure && (
        <Banner tone="bad">
          {failure.line && onLocate && (
            <button type="button" class="link place" onClick={() => onLocate(failure)}>
              Line {failure.line}, column {failure.column}
            </button>
          )}
          <span class="mono">{failure.message}</span>
        </Banner>
      )}
      {answer?.messages.length ? (
        <ul class="code messages" aria-label="Messages">
          {answer.messages.map(({ level, message }, index) => (
            <li key={index} class={TONES[level]}>
              {message}
            </li>
          ))}
        </ul>
      ) : null}
      {answer?.results.map((result, index) => (
        <Result key={index} of={result} />
      ))}
    </div>
  );
}
