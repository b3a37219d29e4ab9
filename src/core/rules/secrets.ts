const KEY_VARIABLE =
  /(^|_)API_?KEY$|^(ANTHROPIC|OPENAI)_.*(KEY|TOKEN|SECRET|HEADERS)$|^(AWS_BEARER_TOKEN_BEDROCK|CLOUDSDK_AUTH_ACCESS_TOKEN)$/i;
const SECRET_NAME =
  /secret|token|passw(or)?d|passphrase|credential|webhook|cookie|(^|[_.-])(pass|pwd?|pat|auth|salt|dsn)($|[_.-])|key$|key_(id|base)$/i;
const NAMES_SOMETHING_ELSE =
  /[_.-](file|path|dir|sock|name|user|type|mode|method|provider|host|header|(?<!webhook_)ur[il])$|^(old)?pwd$|public/i;
const PASSWORD_IN_URL = /:\/\/[^\s/:@]*:([^\s/@]+)@/g;
const ASSIGNMENT = /^\s*(?:export\s+)?["']?([^\s"'=]+?)["']?\s*[=:]\s*(["'`]?)(.*?)\2,?\s*(?:\s#.*)?$/;
const JSON_STRING = /"((?:[^"\\\n]|\\.)*)"(?:\s*:\s*"((?:[^"\\\n]|\\.)*)"|(\s*:))?/g;
const MAX_VALUES = 2000;
export const MASK = '[redacted]';

/** A server that needs no key is given a stand-in such as `lm-studio`. Masking that would garble code and paths. */
const isRealKey = (value: string): boolean =>
  value.length >= 20 || (value.length >= 8 && /\d/.test(value)) || /^[a-z]{12,}$/i.test(value);

/** The same goes for a password that is a short word or a number, such as `postgres`. */
const isTelling = (value: string): boolean =>
  !/^(\/|\.\/|~\/|\$)\S*$/.test(value) &&
  (value.length >= 10 || (value.length >= 6 && !/^([a-z]+|[\d.]+)$/i.test(value)));

/** Words, and small numbers between them: a name such as `ap-southeast-2` more often than a secret. */
const isWordy = (value: string): boolean => /^([a-z]+|v?\d{1,2}[a-z]?)([_.-]([a-z]+|v?\d{1,2}[a-z]?))*$/.test(value);

export type Environment = Record<string, string | undefined>;

const FORGE_TOKEN = /^(GITHUB|GH|GITEA)(_ENTERPRISE)?_TOKEN$/;

/** What a command or an agent is given of an environment: no forge's token under any name, except in `kept`. */
export function withoutForgeTokens(env: Environment, kept: readonly string[]): Environment {
  const tokens = Object.entries(env).flatMap(([name, value = '']) =>
    FORGE_TOKEN.test(name) && isRealKey(value.trim()) ? value.trim() : [],
  );
  const holdsOne = (name: string, value = ''): boolean =>
    FORGE_TOKEN.test(name) || tokens.some((token) => value.includes(token));
  return Object.fromEntries(
    Object.entries(env).filter(([name, value]) => kept.includes(name) || !holdsOne(name, value)),
  );
}

function secretsIn(name: string, value: string): string[] {
  const isSecret = SECRET_NAME.test(name) && !NAMES_SOMETHING_ELSE.test(name) && !KEY_VARIABLE.test(name);
  const passwords = Array.from(value.matchAll(PASSWORD_IN_URL), ([, password = '']) => password);
  const lines = isSecret ? value.split('\n').map((line) => line.trim()) : [];
  return [...lines.filter((line) => !line.startsWith('-----')), ...passwords].filter(isTelling);
}

/** JSON's strings as assignments, however it is laid out. A token may also be an argument, or follow `Bearer`. */
const assignmentsInJson = (text: string): string[] =>
  Array.from(/^\s*[{/]/.test(text) ? text.matchAll(JSON_STRING) : [], ([, first = '', value, isKey]) => {
    if (value !== undefined) return `${first} = ${value.replace(/^(bearer|basic|token) /i, '')}`;
    return isKey
      ? ''
      : /^[\w-]+=[^=]/.test(first)
        ? first.replace(/^-+/, '')
        : `argument = ${first.replace(/^-.*/, '')}`;
  });

/** What would give a secrets file away if a test printed it. Settings such as `PORT=3000` are left readable. */
export function secretsInFile(text: string): string[] {
  const found = [...text.split(/\r?\n/), ...assignmentsInJson(text)].flatMap((line) => {
    if (/^[\w+/=-]{20,}$/.test(line.trim()) && !/^-|=[^=]/.test(line.trim())) return [line.trim()];
    const [, name, , value = ''] = (line.length < 10_000 && ASSIGNMENT.exec(line)) || [];
    if (name === undefined || name.startsWith('#')) return [];
    const looksRandom = /^[\w+=-]{12,}$/.test(value) && /\d/.test(value) && /[a-z]/i.test(value) && !isWordy(value);
    return [
      ...secretsIn(name, value),
      ...(looksRandom || (KEY_VARIABLE.test(name) && isTelling(value)) ? [value] : []),
    ];
  });
  return [...new Set(found)];
}

function patternOf(values: readonly string[]): RegExp | undefined {
  const spellings = new Set(
    values.slice(0, MAX_VALUES).flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]),
  );
  const escaped = [...spellings]
    .sort((a, b) => b.length - a.length)
    .map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return escaped.length > 0 ? new RegExp(escaped.join('|'), 'g') : undefined;
}

const CREDENTIAL = /(token|passw(or)?d|passphrase|secret|_auth|authident|api_?key|extraheader)[\w"']*\s*[=:> ]/i;

/** Tools keep the address of a registry or a remote, and the token for it, in one file. */
export const withoutCredentials = (text: string): string =>
  text
    .replace(/<servers>.*<\/servers>/s, '')
    .replace(/(?<=:\/\/)[^\s/@]+:[^\s/@]+@|(?<=https?:\/\/)[^\s/@]+@/g, '')
    .split('\n')
    .filter((line) => !CREDENTIAL.test(line) && secretsInFile(line).length === 0)
    .join('\n');

/** Keeps secrets out of files, prompts and the screen, and API keys away from commands too. */
export class Secrets {
  readonly #env: Environment;
  readonly #keys: string[];
  readonly #values: string[];
  readonly #pattern: RegExp | undefined;

  /**
   * `others` are the secrets that are known from elsewhere than the environment, and `words` are known to be none.
   * `credentials` are further variables, which no command is given.
   */
  constructor(
    env: Environment,
    others: readonly string[] = [],
    words: readonly string[] = [],
    credentials: Environment = {},
  ) {
    const variables = Object.entries({ ...env, ...credentials }).map(([name, value = '']) => ({
      name,
      value: value.trim(),
    }));
    this.#env = env;
    this.#keys = variables.flatMap(({ name, value }) => (KEY_VARIABLE.test(name) && isRealKey(value) ? [value] : []));
    this.#values = [...variables.flatMap(({ name, value }) => secretsIn(name, value)), ...others].filter(
      (value) => !words.includes(value),
    );
    this.#pattern = patternOf([...this.#keys, ...this.#values]);
  }

  /** The values that are masked although they may be ordinary words. */
  get wordy(): string[] {
    return this.#values.filter(isWordy).slice(0, MAX_VALUES);
  }

  mask(text: string): string {
    return this.#pattern ? text.replace(this.#pattern, MASK) : text;
  }

  holdsKey(text: string): boolean {
    return this.#keys.some((key) => text.includes(key));
  }

  /** The variables that look like secrets, by their names or their values, except those in `kept`. */
  secretVariables(kept: readonly string[]): Environment {
    const isSecret = ([name, value = '']: [string, string | undefined]): boolean =>
      (SECRET_NAME.test(name) && !NAMES_SOMETHING_ELSE.test(name)) ||
      value.search(PASSWORD_IN_URL) >= 0 ||
      (!/PATH$|^HOME$/.test(name) && this.mask(value) !== value);
    return Object.fromEntries(Object.entries(this.#env).filter((entry) => isSecret(entry) && !kept.includes(entry[0])));
  }

  /**
   * Whether `after` has the mask in the place of a secret. `before` is the file as it was, and `others` are the other
   * files from which a masked line may have been copied.
   */
  isMaskWritten(after: string, before: readonly string[], others: () => readonly string[]): boolean {
    const masksIn = (text: string): number => text.split(MASK).length;
    if (masksIn(after) <= Math.max(1, ...before.map(masksIn))) return false;
    const maskedLines = (text: string): string[] =>
      this.mask(text) === text
        ? []
        : this.mask(text)
            .split('\n')
            .filter((line) => line.includes(MASK));
    return (
      before.flatMap(maskedLines).length > 0 ||
      others()
        .flatMap(maskedLines)
        .some((line) => after.includes(line.trim()))
    );
  }

  /** The names of the variables that no command is given. */
  keyVariables(kept: readonly string[]): string[] {
    const given = withoutForgeTokens(this.environmentForCommands(kept), kept);
    return Object.keys(this.#env).filter((name) => !(name in given));
  }

  /** The environment with no variable that is an API key, or that holds one under another name, except those in `kept`. */
  environmentForCommands(kept: readonly string[]): Environment {
    return Object.fromEntries(
      Object.entries(this.#env).filter(
        ([name, value = '']) => kept.includes(name) || !(KEY_VARIABLE.test(name) || this.holdsKey(value)),
      ),
    );
  }
}
