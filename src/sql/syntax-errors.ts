import {
  EOF,
  type IParserErrorMessageProvider,
  type IToken,
  type TokenType,
  tokenLabel,
  tokenMatcher,
} from 'chevrotain';
import { suggest } from '../core/names.ts';
import { Backticked, Bare, Quoted, Text } from './tokens.ts';

/** Quoted text is never shown: it may be a secret. */
function describe(token: IToken): string {
  if (tokenMatcher(token, Text)) return 'a string';
  if (token.tokenType === Backticked) return 'a name in backticks';
  return token.tokenType === Quoted ? 'a name in double quotes' : token.image.slice(0, 40);
}

function mistake(expected: readonly TokenType[], found: IToken, description?: string): string {
  const labels = [...new Set(expected.map(tokenLabel))];
  const hint =
    found.tokenType === Bare
      ? suggest(
          found.image,
          labels.filter((label) => /^[A-Z_]+$/.test(label)),
        )
      : '';
  const shown = found.tokenType === EOF ? 'the statement ends' : `found ${describe(found)}`;
  return `Expected ${description ?? labels.join(' or ')}, but ${shown}.${hint.includes('?') ? hint : ''}`;
}

export const syntaxErrors: IParserErrorMessageProvider = {
  buildMismatchTokenMessage: ({ expected, actual }) => mistake([expected], actual),
  buildNotAllInputParsedMessage: ({ firstRedundant }) =>
    `Unexpected ${describe(firstRedundant)}. Is a comma, a keyword or a semicolon missing before it?`,
  buildNoViableAltMessage: ({ expectedPathsPerAlt, actual, customUserDescription }) =>
    mistake(
      expectedPathsPerAlt.flat().map(([first]) => first),
      actual[0],
      customUserDescription,
    ),
  buildEarlyExitMessage: ({ expectedIterationPaths, actual, customUserDescription }) =>
    mistake(
      expectedIterationPaths.map(([first]) => first),
      actual[0],
      customUserDescription,
    ),
};
