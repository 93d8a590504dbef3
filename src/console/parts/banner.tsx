import type { ComponentChildren } from 'preact';
import type { Polled } from '../api/poll.ts';
import { Icon } from './icon.tsx';

export function Banner({
  tone,
  title,
  children,
}: {
  tone: 'bad' | 'warn';
  title?: string;
  children: ComponentChildren;
}) {
  return (
    <div class={`banner ${tone}`} role="alert">
      <Icon name="alert" />
      <p>
        {title && <strong>{title} </strong>}
        {children}
      </p>
    </div>
  );
}

/** Why there is nothing to show yet, or nothing newer. A daemon that is away has a banner of its own. */
export function Waiting({ on: { data, error } }: { on: Polled<unknown> }) {
  if (error && !error.isUnanswered) return <Banner tone="bad">{error.message}</Banner>;
  return data ? null : <p class="loading">Loading…</p>;
}
