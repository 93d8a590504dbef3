/** The 256 characters of an EBCDIC code page. */
export async function ebcdicCharacters(page: number): Promise<string> {
  const { default: tables } = await import('codepage/dist/sbcs.full.js');
  return tables[page].dec.join('');
}
