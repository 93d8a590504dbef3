import { record } from '../support/checker.ts';
import { FEEDS } from './feeds.ts';
import { LOADS } from './loads.ts';

const RECORDS_PER_WRITE = 400;
const CSV_FIELDS = ['stream', 'n', 'amount', 'note'];

/** One pipeline of a soak, with the writer that feeds it. */
export class Pipeline {
  records = 0;
  files = 0;

  static async start(site, stream, source, target) {
    const [feed, load] = [await FEEDS[source](site, stream), LOADS[target]];
    const store = await load.open(site);
    const name = `${source}_${target}_${stream}`.replace('-', '_');
    const field = (key) => (feed.format === 'csv' ? `$${CSV_FIELDS.indexOf(key) + 1}` : `$${key}`);
    await site.daemon.sql(`
      CREATE TABLE ${store.prefix}${name} (${load.columns});
      CREATE CONTINUOUS PIPELINE ${name} SOURCE ${feed.source} EXTRACT FORMAT ${feed.format}
      INTO ${store.prefix}${name} SELECT ${load.select(field)} WHERE INT(${field('n')}) % 10 <> 7 ${load.clauses(field)};
      START PIPELINE ${name}`);
    return Object.assign(new Pipeline(), { name, stream, feed, load, store });
  }

  async write() {
    const from = this.records;
    if (await this.feed.write(from / RECORDS_PER_WRITE, from, from + RECORDS_PER_WRITE)) this.files++;
    this.records += RECORDS_PER_WRITE;
  }

  /** What is wrong with its table, and with its `summary` from the API. */
  async problems({ status, records_loaded: loaded, records_filtered: filtered, records_rejected: rejected }) {
    const amounts = new Map();
    let bad = 0;
    for (let n = 0; n < this.records; n++) {
      const fields = record(this.stream, n);
      if (n % 10 === 7) continue;
      if (typeof fields.amount === 'number') this.load.apply(amounts, fields);
      else bad++;
    }
    const [rows, sum] = (await this.store.totals(this.name)).map(Number);
    return [
      ['status', status, 'RUNNING'],
      ['count of records', loaded + filtered + rejected, this.records],
      ['count of rejected records', rejected, bad],
      ['count of rows', rows, amounts.size],
      ['sum of amounts', sum, [...amounts.values()].reduce((total, amount) => total + amount, 0)],
    ]
      .filter(([, found, due]) => found !== due)
      .map(([what, found, due]) => `${this.name}: its ${what} is ${found}, and should be ${due}`);
  }
}
