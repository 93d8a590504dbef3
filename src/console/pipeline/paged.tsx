import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';
import { pathOf } from '../api/client.ts';
import { usePoll } from '../api/poll.ts';
import type { Page, Pipeline } from '../api/types.ts';
import { Waiting } from '../parts/banner.tsx';
import { lastPageOf, PAGE_SIZE, Pager } from '../parts/pager.tsx';
import { pageInRoute, turnTo } from '../route.ts';

interface Props<Item> {
  pipeline: Pipeline;
  list: 'files' | 'partitions' | 'rejects';
  filter?: Record<string, string>;
  isPaused?: boolean;
  toolbar?: ComponentChildren;
  empty: ComponentChildren;
  children(items: Item[]): ComponentChildren;
}

/** The page of one of a pipeline's lists that the address names. */
export function Paged<Item>({ pipeline, list, filter, isPaused, toolbar, empty, children }: Props<Item>) {
  const page = pageInRoute();
  const query = new URLSearchParams({ limit: String(PAGE_SIZE), offset: String(page * PAGE_SIZE), ...filter });
  const polled = usePoll<Page<Item>>(`${pathOf(pipeline)}/${list}?${query}`, { everyMs: 2000, isPaused });
  const { total, items = [] } = polled.data ?? {};
  useEffect(() => {
    if (total !== undefined && page > lastPageOf(total)) turnTo(lastPageOf(total));
  }, [page, total]);
  return (
    <section class="card">
      {toolbar && <div class="toolbar">{toolbar}</div>}
      <Waiting on={polled} />
      {total === 0 && empty}
      {items.length > 0 && children(items)}
      <Pager page={page} total={total ?? 0} onTurn={turnTo} />
    </section>
  );
}
