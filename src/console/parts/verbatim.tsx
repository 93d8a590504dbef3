/** Characters that print as nothing or turn the text round, but for tabs and line feeds. */
const UNSEEN = /((?![\t\n])[\p{Cc}\u200b\u202a-\u202e\u2066-\u2069\ufeff])/u;
/** Binary data has more than are worth marking. */
const MOST_MARKED = 2000;

const codeOf = (character: string): string => character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0');

/** A user's text, in which what is invisible is marked with its code. The marks are not copied with it. */
export function Verbatim({ text }: { text: string }) {
  const pieces = text.split(UNSEEN, MOST_MARKED * 2);
  return (
    <>
      {pieces.map((piece, index) =>
        index % 2 === 0 ? (
          piece
        ) : (
          <bdi key={index} class="control" data-code={codeOf(piece)}>
            {piece}
          </bdi>
        ),
      )}
      {text.slice(pieces.join('').length)}
    </>
  );
}
