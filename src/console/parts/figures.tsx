import { count } from '../format.ts';

export interface Figure {
  name: string;
  value: string;
  note: string;
  tone?: 'warn' | 'bad' | false;
}

export function Figures({ of }: { of: readonly Figure[] }) {
  return (
    <dl class="card figures">
      {of.map(({ name, value, note, tone }) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd class={`value ${tone || ''}`}>{value}</dd>
          <dd class="muted small">{note}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A count in a table, which is faint while it is nought. */
export function Count({ of, tone }: { of: number; tone?: 'warn' }) {
  return <span class={of === 0 ? 'muted' : tone}>{count(of)}</span>;
}
