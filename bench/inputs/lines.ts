import { randomFrom } from '../data.ts';

const STATIONS = 30_000;
const ELEMENTS = ['TMAX', 'TMIN', 'PRCP', 'SNOW', 'SNWD', 'TAVG', 'TOBS'];
const COUNTRIES = ['USC', 'USW', 'US1', 'ASN', 'CA0', 'GME', 'SWE'];

/** Rows laid out as NOAA's daily weather files are: station, day, element, value, three flags and a time. */
export function weatherLines(): (index: number) => string {
  const random = randomFrom(1);
  const pick = (items: string | readonly string[]): string => items[Math.floor(random() * items.length)];
  const stations = Array.from(
    { length: STATIONS },
    () => pick(COUNTRIES) + String(Math.floor(random() * 1e8)).padStart(8, '0'),
  );
  return (index) => {
    const day = new Date(Date.UTC(2020, 0, 1 + Math.floor(index / (STATIONS * 3))))
      .toISOString()
      .slice(0, 10)
      .replaceAll('-', '');
    const flags = [
      random() < 0.1 ? pick('TBH') : '',
      random() < 0.01 ? pick('IGS') : '',
      pick('7NaCEW'),
      random() < 0.6 ? pick(['0700', '0800', '2400']) : '',
    ];
    return `${stations[Math.floor(index / 3) % STATIONS]},${day},${pick(ELEMENTS)},${Math.floor(random() * 700) - 250},${flags}`;
  };
}

/** Objects with the keys of a shop's orders. */
export function orderLines(): (index: number) => string {
  const random = randomFrom(2);
  const cents = (most: number): number => Math.floor(random() * most * 100) / 100;
  return (index) => {
    const subtotal = cents(150);
    const tax = Math.round(subtotal * 5.5) / 100;
    return JSON.stringify({
      id: index + 1,
      user_id: 1 + Math.floor(random() * 25_000),
      product_id: 1 + Math.floor(random() * 200),
      subtotal,
      tax,
      total: Math.round((subtotal + tax) * 100) / 100,
      discount: random() < 0.1 ? cents(10) : null,
      created_at: new Date(Date.UTC(2018, 0, 1) + Math.floor(random() * 1e11)).toISOString(),
      quantity: 1 + Math.floor(random() * 9),
    });
  };
}
