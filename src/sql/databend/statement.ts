export type StageStatement = { readonly kind: 'stage' };
