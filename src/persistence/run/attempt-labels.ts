// A rewind and an accept are stored as attempts, but are never shown as one.
import type { Numbered, Purpose } from './tables/attempts.ts';

const DECISIONS: Partial<Record<Purpose, string>> = { accept: 'Accept', rewind: 'Rewind' };

export const labelOf = ({ purpose, number }: Numbered): string => DECISIONS[purpose] ?? `Attempt ${number}`;

/** The `attempt` of events and of MCP, where a rewind or an accept has 0. */
export const publicNumberOf = ({ purpose, number }: Numbered): number => (purpose in DECISIONS ? 0 : number);
