declare module 'codepage/dist/sbcs.full.js' {
  /** By code page, the character of each byte. */
  const tables: Readonly<Record<number, { readonly dec: readonly string[] }>>;
  export default tables;
}
