import type { Named } from '../../core/expression.ts';
import type { Json } from '../../core/json.ts';
import type { Component, Option } from '../statement.ts';

export type Values = Readonly<Record<string, Json | undefined>>;

/** A source or a format. An option that is `stated` takes the place of the value of its name. */
export function component({ name, at }: Named, values: Values, stated: readonly Option[] = []): Component {
  const options = Object.entries(values).flatMap(([name, value]) =>
    value === undefined || stated.some((option) => option.name === name) ? [] : [{ name, value, at }],
  );
  return { name, at, options: [...options, ...stated].sort((left, right) => (left.name < right.name ? -1 : 1)) };
}
