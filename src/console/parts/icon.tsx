const PATHS = {
  play: 'M4.5 2.8v10.4L13 8z',
  stop: 'M3.5 3.5h9v9h-9z',
  bin: 'M2.5 4h11M6 4V2.2h4V4M4 4l.6 9.8h6.8L12 4',
  plus: 'M8 3v10M3 8h10',
  close: 'M4 4l8 8M12 4l-8 8',
  check: 'M3 8.5l3.5 3.5L13 4.5',
  alert: 'M8 2L1.5 13.5h13zM8 6.5v3M8 11.5v.1',
  eye: 'M1.5 8Q8 -.5 14.5 8Q8 16.5 1.5 8zM8 6.3a1.7 1.7 0 100 3.4a1.7 1.7 0 100-3.4',
  left: 'M10 3.5L5.5 8l4.5 4.5',
  right: 'M6 3.5L10.5 8L6 12.5',
  leave: 'M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3l-3 3',
  screen: 'M2 3h12v8H2zM5.5 13.5h5',
  sun: 'M8 5.5a2.5 2.5 0 100 5a2.5 2.5 0 100-5M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7',
  moon: 'M13.5 9.5A5.8 5.8 0 116.5 2.5a5 5 0 007 7z',
  source: 'M2 9.5h3.5l1 2h3l1-2H14v4H2zM8 2v6M5.5 5.5L8 8l2.5-2.5',
  extract: 'M5.5 2.5h-3v11h3M10.5 2.5h3v11h-3M6 6h4M6 10h4',
  load: 'M2 3h12L9.5 8.5v5l-3-1.5V8.5z',
  table: 'M2 3h12v10H2zM2 6.5h12M6.5 6.5V13',
};

/** Without a label it is decoration. */
export function Icon({ name, label }: { name: keyof typeof PATHS; label?: string }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" role="img" aria-label={label} aria-hidden={!label}>
      {label && <title>{label}</title>}
      <path d={PATHS[name]} />
    </svg>
  );
}
