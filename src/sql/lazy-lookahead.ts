import { type BaseParser, type ILookaheadStrategy, LLkLookaheadStrategy } from 'chevrotain';

type Lookahead<Arguments extends unknown[], Result> = (this: BaseParser, ...given: Arguments) => Result;

function onFirstUse<Arguments extends unknown[], Result>(
  build: () => Lookahead<Arguments, Result>,
): Lookahead<Arguments, Result> {
  let built: Lookahead<Arguments, Result> | undefined;
  return function (...given) {
    built ??= build();
    return built.apply(this, given);
  };
}

/** Looks one token ahead. A script meets few of a grammar's choices, so each is worked out when it is first met. */
export class LazyLookahead extends LLkLookaheadStrategy {
  constructor() {
    super({ maxLookahead: 1 });
  }

  override buildLookaheadForAlternation(options: Parameters<ILookaheadStrategy['buildLookaheadForAlternation']>[0]) {
    return onFirstUse(() => super.buildLookaheadForAlternation(options));
  }

  override buildLookaheadForOptional(options: Parameters<ILookaheadStrategy['buildLookaheadForOptional']>[0]) {
    return onFirstUse(() => super.buildLookaheadForOptional(options));
  }
}
