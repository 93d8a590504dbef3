/** The keys that lead to a value in a pipeline file. */
export type KeyPath = readonly string[];

/** A fault at one place in a pipeline file. Its message shows no option's value, which may be a secret. */
export class Mistake extends Error {
  readonly path: KeyPath;

  constructor(path: KeyPath, message: string) {
    super(message);
    this.path = path;
  }
}

export function pathText(path: KeyPath): string {
  return path.map((key) => (/^[\w-]+$/.test(key) ? key : JSON.stringify(key))).join('.');
}
