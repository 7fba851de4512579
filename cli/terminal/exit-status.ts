/** The command worked, and what it found is not what was hoped for. An error is 1. */
export const UNMET = 2;
