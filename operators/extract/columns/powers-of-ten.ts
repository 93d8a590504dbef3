/** A double holds every whole number of this many digits. */
export const EXACT_DIGITS = 15;
/** A double holds every power of ten up to 22. */
export const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
