/** Alternatives for a regular expression, with commas between. Any space in one stands for a single space. */
export const any = (alternatives: string): string =>
  `(?:${alternatives.trim().split(/,\s+/).join('|').replace(/\s+/g, ' ')})`;

export const whole = (pattern: string): RegExp => new RegExp(`^(?:${pattern})$`);
export const somewhere = (pattern: string): RegExp => new RegExp(`\\b(?:${pattern})\\b`);
