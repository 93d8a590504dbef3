import { short } from '../format.ts';

export interface Tab {
  id: string;
  label: string;
  href: string;
  total?: number;
}

export function Tabs({ name, tabs, current }: { name: string; tabs: readonly Tab[]; current: string }) {
  return (
    <nav class="tabs" aria-label={name}>
      {tabs.map(({ id, label, href, total }) => (
        <a key={id} href={href} aria-current={id === current ? 'page' : undefined}>
          {label} {total ? <span class="tag">{short(total)}</span> : null}
        </a>
      ))}
    </nav>
  );
}
