import { signal } from '@preact/signals';
import { token } from './api/client.ts';

// All that says what is on the screen is in the address: #/pipelines/warehouse/orders/rejects?page=2

type Query = Record<string, string | undefined>;

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

function read(): { path: string[]; query: Query } {
  if (location.hash.startsWith('#token=')) {
    token.value = decode(location.hash.slice('#token='.length));
    history.replaceState(null, '', '#/');
  }
  const [path, query] = location.hash.slice(1).split('?', 2);
  return { path: path.split('/').filter(Boolean).map(decode), query: Object.fromEntries(new URLSearchParams(query)) };
}

export const route = signal(read());

addEventListener('hashchange', () => {
  route.value = read();
});

export function linkTo(path: readonly string[], query: Query = {}): string {
  const search = String(
    new URLSearchParams(Object.entries(query).filter((pair): pair is [string, string] => !!pair[1])),
  );
  return `#/${path.map(encodeURIComponent).join('/')}${search && `?${search}`}`;
}

/** Changes the view's settings, without a step in the browser's history. */
export function setQuery(changes: Query): void {
  const { path, query } = route.value;
  history.replaceState(null, '', linkTo(path, { ...query, ...changes }));
  route.value = read();
}

/** From 0. */
export function pageInRoute(): number {
  const { page = '' } = route.value.query;
  return /^[1-9]\d{0,8}$/.test(page) ? Number(page) - 1 : 0;
}

export function turnTo(page: number): void {
  setQuery({ page: page > 0 ? String(page + 1) : undefined, open: undefined });
}
