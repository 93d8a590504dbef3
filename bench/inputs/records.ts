import { randomFrom } from '../data.ts';

export type Value = string | number | boolean | null;
/** A column's name and SQL type, and what makes its value in each row. */
export type Field = readonly [name: string, type: string, valueAt: (draw: Draw, row: number) => Value];

const list = (text: string): string[] => text.split(' ');
const WORDS = list(
  'the and was very not but with for this that it a I to of is great quality delivery arrived would again price battery ' +
    'works after weeks disappointed recommend packaging exactly described customer service replacement comfortable ' +
    'size smaller than expected colour instructions easy install daughter loves returned money sturdy overall',
);
const FOREIGN_WORDS = [
  'livraison très rapide qualité déçu élégant reçu à côté problème Größe schön für Lieferung überhaupt niño envío',
  'доставка быстрая качество отличное товар размер не подошёл спасибо продавцу рекомендую',
  '配送 很快 质量 不错 非常满意 价格实惠 とても 良い 商品でした ありがとう 배송이 빨라요 👍 🎉',
  'التوصيل سريع الجودة ممتازة شكرا πολύ καλή ποιότητα बहुत अच्छा',
].map(list);
const GIVEN = list('Ann Mohammed Li Oliver Priya Christopher Sofia Tom Elizabeth Kwame Yuki Alexandra');
const FAMILY = list("Smith Ng Patel O'Brien Rodriguez Kowalski Johnson Okafor Andersson Lee Montgomery-Hall");
const FOREIGN_NAMES = list('José Müller Łukasz Søren Zoë Дмитрий Кузнецова 田中 王芳 김민준 Nguyễn Γιώργος محمد');
const CITIES = ['Leeds', 'San Francisco', 'Rio de Janeiro', 'Oslo', 'Johannesburg', 'Kuala Lumpur', 'Austin', 'Pune'];
const FOREIGN_CITIES = ['São Paulo', 'München', 'Kraków', 'Санкт-Петербург', '東京', '서울', 'İstanbul', 'القاهرة'];
const STATUSES = list('new paid shipped delivered cancelled awaiting_payment');

/** Seeded values of the kinds that real tables hold. */
export class Draw {
  readonly random = randomFrom(3);
  chance = (share: number): boolean => this.random() < share;
  below = (limit: number): number => Math.floor(this.random() * limit);
  /** Small far more often than large, as counts, prices and lengths are. */
  skewed = (limit: number): number => Math.floor(this.random() ** 3 * limit);
  pick = <T>(items: readonly T[]): T => items[this.below(items.length)];
  hex = (digits: number): string => Array.from({ length: digits }, () => this.below(16).toString(16)).join('');
  uuid = (): string => [8, 4, 4, 4, 12].map(this.hex).join('-');
  price = (): number => (99 + this.skewed(50_000)) / 100;
  instant = (): string => new Date(Date.UTC(2023, 0, 1) + this.below(6e10)).toISOString();
  day = (): string => this.instant().slice(0, 10);
  time = (): string => this.instant().slice(0, 19).replace('T', ' ');
  name = (): string => `${this.pick(GIVEN)} ${this.pick(FAMILY)}`;
  email = (): string => `${this.pick(GIVEN)}.${this.below(1e5)}@${this.pick(['example.com', 'mail.example.org'])}`;
  city = (): string => this.pick(CITIES);
  status = (): string => this.pick(STATUSES);
  words = (count: number, from = WORDS): string => Array.from({ length: count }, () => this.pick(from)).join(' ');
  url = (): string =>
    `https://shop.example.com/${this.words(2).replace(' ', '/')}/${this.below(1e6)}?ref=${this.hex(8)}`;
  /** What people type into a box: now and then a comma, quotation marks or a new line. */
  remark = (): string =>
    this.words(1 + this.below(5)) +
    this.pick(['. ', '. ', '. ', ', ', ', ', ', ', ' ', ' ', ' "as new" ', '\n']) +
    this.words(1 + this.skewed(12));
}

const ID: Field = ['id', 'BIGINT', (_, row) => 4_000_000_000 + row];

export const REVIEWS: readonly Field[] = [
  ID,
  ['session', 'VARCHAR', (draw) => draw.uuid()],
  ['url', 'VARCHAR', (draw) => draw.url()],
  ['stars', 'INT', (draw) => 5 - draw.skewed(5)],
  ['title', 'VARCHAR', (draw) => draw.words(2 + draw.below(7))],
  ['body', 'VARCHAR', (draw) => draw.words(10 + draw.skewed(250))],
];

export const FOREIGN_REVIEWS: readonly Field[] = [
  ID,
  ['author', 'VARCHAR', (draw) => `${draw.pick(FOREIGN_NAMES)} ${draw.pick(FOREIGN_NAMES)}`],
  ['city', 'VARCHAR', (draw) => draw.pick(FOREIGN_CITIES)],
  ['posted', 'DATE', (draw) => draw.day()],
  ['body', 'VARCHAR', (draw) => draw.words(1 + draw.skewed(25), draw.pick(FOREIGN_WORDS))],
];

export const CONTACTS: readonly Field[] = [
  ID,
  ['name', 'VARCHAR', (draw) => draw.name()],
  ['email', 'VARCHAR', (draw) => draw.email()],
  ['address', 'VARCHAR', (draw) => `${1 + draw.skewed(900)} ${draw.pick(FAMILY)} Road, ${draw.city()}`],
  ['balance', 'DECIMAL(12, 2)', (draw) => draw.price().toFixed(2)],
  ['joined', 'TIMESTAMP', (draw) => draw.time()],
  ['note', 'VARCHAR', (draw) => (draw.chance(0.5) ? draw.remark() : null)],
];

export const SALES: readonly Field[] = [
  ID,
  ['sold', 'DATE', (draw) => draw.day()],
  ['email', 'VARCHAR', (draw) => draw.email()],
  ['status', 'VARCHAR', (draw) => draw.status()],
  ['quantity', 'INT', (draw) => 1 + draw.skewed(20)],
  ['price', 'DECIMAL(12, 2)', (draw) => draw.price().toFixed(2)],
];

const KINDS: readonly Field[] = [
  ['count', 'INT', (draw) => draw.skewed(5000)],
  ['score', 'DOUBLE', (draw) => Number((draw.random() * 200 - 50).toFixed(4))],
  ['status', 'VARCHAR', (draw) => draw.status()],
  ['amount', 'DECIMAL(12, 2)', (draw) => draw.price()],
  ['flag', 'BOOLEAN', (draw) => draw.chance(0.3)],
  ['day', 'DATE', (draw) => draw.day()],
  ['ref', 'BIGINT', (draw) => draw.below(1e11)],
  ['city', 'VARCHAR', (draw) => draw.city()],
  ['ratio', 'DOUBLE', (draw) => draw.random()],
  ['seen', 'TIMESTAMP', (draw) => draw.time()],
];

/** Columns of ten kinds in turn, with a value in ten missing. */
export const manyFields = (count: number): Field[] =>
  Array.from({ length: count }, (_, index) => {
    const [name, type, valueAt] = KINDS[index % KINDS.length];
    return [`${name}_${index}`, type, (draw, row) => (draw.chance(0.1) ? null : valueAt(draw, row))];
  });

/** An application's event, as several services would write it: keys in any order, some left out, and escapes. */
export function eventLine(draw: Draw, row: number): string {
  const shuffled = (object: object): object => {
    const entries = Object.entries(object);
    return Object.fromEntries(entries.map(() => 0).flatMap(() => entries.splice(draw.below(entries.length), 1)));
  };
  const sometimes = <T>(share: number, value: T): T | undefined => (draw.chance(share) ? value : undefined);
  const event = shuffled({
    id: 4_000_000_000 + row,
    type: draw.pick(['page_view', 'click', 'add_to_basket', 'purchase']),
    at: draw.instant(),
    user: shuffled({
      id: draw.skewed(1e6),
      name: draw.chance(0.2) ? draw.pick(FOREIGN_NAMES) : draw.name(),
      address: sometimes(0.7, shuffled({ city: draw.city(), zip: String(10_000 + draw.below(89_999)) })),
    }),
    device: sometimes(0.8, { os: draw.pick(['iOS', 'Android', 'Windows']), screen: [390, 844], touch: true }),
    amount: sometimes(0.3, draw.price()),
    tags: sometimes(0.6, list(draw.words(1 + draw.below(3)))),
    message: sometimes(0.5, draw.remark()),
  });
  return JSON.stringify(event).replace(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
