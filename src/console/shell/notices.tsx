import { signal } from '@preact/signals';
import { Icon } from '../parts/icon.tsx';

const SHOWN_MS = 4000;

const notice = signal<{ text: string; isFailure: boolean } | undefined>(undefined);

/** Says how an action ended. A failure stays until it is dismissed. */
export function notify(text: string, isFailure = false): void {
  const shown = { text, isFailure };
  notice.value = shown;
  if (!isFailure) setTimeout(() => notice.value === shown && dismiss(), SHOWN_MS);
}

export function dismiss(): void {
  notice.value = undefined;
}

export function Notices() {
  return (
    <div class="notices" aria-live="polite">
      {notice.value && (
        <div class={notice.value.isFailure ? 'notice bad' : 'notice good'}>
          <Icon name={notice.value.isFailure ? 'alert' : 'check'} />
          <p>{notice.value.text}</p>
          <button type="button" class="quiet" onClick={dismiss}>
            <Icon name="close" label="Dismiss" />
          </button>
        </div>
      )}
    </div>
  );
}
