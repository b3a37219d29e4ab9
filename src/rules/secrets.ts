const KEY_VARIABLE = /(^|_)API_?KEY$|^(ANTHROPIC|OPENAI)_.*(KEY|TOKEN|SECRET|HEADERS)$/i;

/** A server that needs no key is given a stand-in such as `lm-studio`. Masking that would garble code and paths. */
const isRealKey = (value: string): boolean => value.length >= 20 || (value.length >= 8 && /\d/.test(value));

export type Environment = Record<string, string | undefined>;

/** Keeps the API keys of an environment away from commands, files, prompts and the screen. */
export class Secrets {
  readonly #env: Environment;
  readonly #values: string[];

  constructor(env: Environment) {
    this.#env = env;
    this.#values = Object.entries(env)
      .flatMap(([name, value]) => (KEY_VARIABLE.test(name) && value ? [value.trim()] : []))
      .filter(isRealKey)
      .sort((a, b) => b.length - a.length);
  }

  mask(text: string): string {
    return this.#values.reduce((masked, value) => masked.replaceAll(value, '[redacted]'), text);
  }

  /** The environment with no variable that is a key, or that holds one under another name, except those in `kept`. */
  environmentForCommands(kept: readonly string[]): Environment {
    const isSecret = (name: string, value = ''): boolean => KEY_VARIABLE.test(name) || this.mask(value) !== value;
    return Object.fromEntries(
      Object.entries(this.#env).filter(([name, value]) => kept.includes(name) || !isSecret(name, value)),
    );
  }
}
