export const MOVES = ['NEXT', 'PREVIOUS', 'EXIT'] as const;
export const STATUSES = [...MOVES, 'HELP', 'CARE', 'HELLO', 'UNKNOWN'] as const;

export type Move = (typeof MOVES)[number];
export type Intent = (typeof STATUSES)[number];

/** What a person's words were taken to mean, or why they could not be classified. */
export type Classification = { status: Intent | 'ERROR'; message: string };

/** Phrases of the user's own, by what they mean. */
export type Rules = Partial<Record<Intent, string[]>>;

export const isMove = (status: string): status is Move => MOVES.some((move) => move === status);
