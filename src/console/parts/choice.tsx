import type { ComponentChildren } from 'preact';

interface Props {
  name: string;
  options: readonly { value: string; label: ComponentChildren }[];
  value: string;
  onChange(value: string): void;
}

/** A row of radio buttons. */
export function Choice({ name, options, value, onChange }: Props) {
  return (
    <div class="choice" role="radiogroup" aria-label={name}>
      {options.map((option) => (
        <label key={option.value}>
          <input type="radio" name={name} checked={option.value === value} onChange={() => onChange(option.value)} />
          {option.label}
        </label>
      ))}
    </div>
  );
}
