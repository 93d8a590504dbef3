import { count } from '../format.ts';
import { Icon } from './icon.tsx';

export const PAGE_SIZE = 50;

export const lastPageOf = (total: number): number => Math.max(0, Math.ceil(total / PAGE_SIZE) - 1);

/** Past the end, it gives the last page. */
export function pageOf<Item>(items: readonly Item[], page: number): Item[] {
  const start = Math.min(page, lastPageOf(items.length)) * PAGE_SIZE;
  return items.slice(start, start + PAGE_SIZE);
}

export function Pager({ page: asked, total, onTurn }: { page: number; total: number; onTurn(page: number): void }) {
  const last = lastPageOf(total);
  const page = Math.min(asked, last);
  if (last === 0) return null;
  // A button that is `disabled` would lose the focus.
  const turn = (to: number, icon: 'left' | 'right', label: string) => {
    const isBeyond = to < 0 || to > last;
    return (
      <button type="button" aria-disabled={isBeyond} onClick={() => isBeyond || onTurn(to)}>
        <Icon name={icon} label={label} />
      </button>
    );
  };
  return (
    <nav class="pager" aria-label="Pages">
      <span>
        {count(page * PAGE_SIZE + 1)}–{count(Math.min(total, (page + 1) * PAGE_SIZE))} of {count(total)}
      </span>
      {turn(page - 1, 'left', 'Previous page')}
      {turn(page + 1, 'right', 'Next page')}
    </nav>
  );
}
