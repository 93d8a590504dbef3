import { PostgreSQL, SQLDialect } from '@codemirror/lang-sql';
import { highlightCode, tagHighlighter, tags } from '@lezer/highlight';
import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';

// Fewer than a database's, so that columns such as `id` and `day` are not coloured.
const KEYWORDS = `all alter and as asc batch begin between by case cast commit connection continuous copy create database
  default delete desc describe distinct drop else end error exists extract filter format from group having if in insert
  into is join key left like limit not on or order pipeline pipelines preview primary replace rollback select set show
  source start stop table then union unique update use using values view when where with
  bootstrap_servers bucket filesystem kafka num_header_lines prefix s3 topic`;
const TYPES = 'bigint blob boolean date decimal double float int integer json smallint text timestamp uuid varchar';

export const { language } = SQLDialect.define({
  ...PostgreSQL.spec,
  keywords: KEYWORDS.replace(/\s+/g, ' '),
  types: TYPES,
  identifierQuotes: '"`',
});

/** Each is a class, and the name of a colour in the style sheet. */
export const TOKENS = [
  { tag: tags.keyword, class: 'keyword' },
  { tag: tags.typeName, class: 'type' },
  { tag: tags.string, class: 'string' },
  { tag: [tags.number, tags.bool, tags.null], class: 'literal' },
  { tag: tags.comment, class: 'comment' },
];

export const highlighter = tagHighlighter(TOKENS);

export function Highlighted({ sql }: { sql: string }) {
  return useMemo(() => {
    const pieces: ComponentChildren[] = [];
    const add = (text: string, kind: string) => pieces.push(<span class={kind}>{text}</span>);
    highlightCode(sql, language.parser.parse(sql), highlighter, add, () => pieces.push('\n'));
    return <code>{pieces}</code>;
  }, [sql]);
}
