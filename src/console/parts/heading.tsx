import { useEffect, useRef } from 'preact/hooks';

/** A page's name. It takes the focus that the last page left behind, so a screen reader says where it has come to. */
export function Heading({ title }: { title: string }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · Penstock`;
    scrollTo(0, 0);
    if (document.activeElement === document.body) heading.current?.focus();
  }, [title]);
  return (
    <h1 ref={heading} tabIndex={-1}>
      {title}
    </h1>
  );
}
