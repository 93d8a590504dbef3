export { PenstockError } from './core/errors.ts';
export type * from './library/api/contracts.ts';
export { Outage, RowRefusal } from './library/api/errors.ts';
export type * from './library/api/flows.ts';
export type * from './library/api/options.ts';
export type * from './library/api/penstock.ts';
export type * from './library/api/values.ts';
export * from './library/components.ts';
export { open } from './library/open.ts';
