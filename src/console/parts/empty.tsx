import type { ComponentChildren } from 'preact';
import { Heading } from './heading.tsx';

export function Empty({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Missing({ children }: { children: ComponentChildren }) {
  return (
    <div class="card empty">
      <Heading title="Not found" />
      <p>{children}</p>
      <a class="button" href="#/pipelines">
        See all pipelines
      </a>
    </div>
  );
}
