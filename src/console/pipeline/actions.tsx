import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import { call, pathOf } from '../api/client.ts';
import type { Pipeline } from '../api/types.ts';
import { Icon } from '../parts/icon.tsx';
import { route } from '../route.ts';
import { CanWrite } from '../shell/access.ts';
import { notify } from '../shell/notices.tsx';

const DONE = { start: 'Started', stop: 'Stopped', drop: 'Dropped' };

/** Tells the user how it went, and says whether it worked. */
export async function act(verb: keyof typeof DONE, pipeline: Pipeline, body = {}): Promise<boolean> {
  try {
    await (verb === 'drop' ? call('DELETE', pathOf(pipeline)) : call('POST', `${pathOf(pipeline)}/${verb}`, body));
    notify(`${DONE[verb]} ${pipeline.name}.`);
    return true;
  } catch (error) {
    notify(`Could not ${verb} ${pipeline.name}. ${(error as Error).message}`, true);
    return false;
  }
}

function ConfirmDrop({ pipeline, onClose }: { pipeline: Pipeline; onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  const drop = async (): Promise<void> => {
    dialog.current?.close();
    if ((await act('drop', pipeline)) && route.value.path[2] === pipeline.name) location.hash = '#/pipelines';
  };
  return (
    <dialog ref={dialog} class="card" aria-labelledby="drop-title" aria-describedby="drop-effect" onClose={onClose}>
      <h2 id="drop-title">
        Drop <bdi>{pipeline.name}</bdi>?
      </h2>
      <p id="drop-effect" class="muted">
        Its position and its rejected records are forgotten, and the rows that it loaded stay. If you create it again,
        it loads everything afresh.
      </p>
      <div class="actions">
        <button type="button" onClick={() => dialog.current?.close()}>
          Cancel
        </button>
        <button type="button" class="danger" onClick={drop}>
          Drop pipeline
        </button>
      </div>
    </dialog>
  );
}

/** In a row of a list, the buttons are icons. */
export function Actions({ pipeline, isInRow = false }: { pipeline: Pipeline; isInRow?: boolean }) {
  const [isBusy, setBusy] = useState(false);
  const [isConfirming, setConfirming] = useState(false);
  if (!useContext(CanWrite)) return null;
  const isRunning = pipeline.status === 'RUNNING' || pipeline.status === 'STOPPING';
  const toggle = async (): Promise<void> => {
    setBusy(true);
    await act(isRunning ? 'stop' : 'start', pipeline);
    setBusy(false);
  };
  const button = (label: string, icon: 'play' | 'stop' | 'bin', onClick: () => void, isOff = false) => (
    <button type="button" class={isInRow ? 'quiet' : ''} aria-disabled={isOff} onClick={() => isOff || onClick()}>
      <Icon name={icon} label={isInRow ? `${label} ${pipeline.name}` : undefined} />
      {!isInRow && label}
    </button>
  );
  return (
    <div class="actions">
      {button(
        isRunning ? 'Stop' : 'Start',
        isRunning ? 'stop' : 'play',
        toggle,
        isBusy || pipeline.status === 'STOPPING',
      )}
      {button('Drop', 'bin', () => setConfirming(true))}
      {isConfirming && <ConfirmDrop pipeline={pipeline} onClose={() => setConfirming(false)} />}
    </div>
  );
}
