/** The states of a row in a column. */
export const PRESENT = 0;
export const NULL = 1;
export const DECLINED = 2;

/** What a fast reader gives when the bytes do not start with a canonical value. */
export const UNREAD = -1;
