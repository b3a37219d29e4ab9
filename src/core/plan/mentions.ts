const PROGRAMS = new Set(
  `npm npx pnpm yarn bun bunx deno node tsc vitest jest mocha eslint biome prettier playwright turbo nx python python3 py pytest
  uv uvx poetry pipenv tox nox ruff mypy black flake8 pyright cargo go gofmt golangci-lint make just cmake ctest mvn gradle dotnet
  swift xcodebuild mix bundle rake rspec php phpunit composer dart flutter zig bats shellcheck sh bash test grep true false`.split(
    /\s+/,
  ),
);
const PATH = /^(?:[\w@.[\]()*-]+\/)*[\w@.[\]*-]*\.[a-z]\w{0,9}$|^(?:[\w@.-]+\/)+(?:[\w.-]+)?$/i;
const EXTENSION =
  /\.([cm]?[jt]sx?|json|ya?ml|toml|md|txt|py|rb|go|rs|java|kts?|swift|cs|[ch](pp)?|php|sh|sql|html|s?css|vue|svelte|xml|ini|cfg|lock|nix|exs?|dart)$/;
const PRODUCTS = /^(node|next|vue|nuxt|react|express|three|chart|d3)\.js$/i;

/** The contents of a line's code spans. */
export function spansIn(line: string): string[] {
  return [...line.slice(0, 4000).matchAll(/(?<!`)(`{1,3})(?!`)(.+?)(?<!`)\1(?!`)/g)].map(([, , text = '']) =>
    text.trim(),
  );
}

/** Whether text is a command line for one of the usual tools, and not prose such as "make sure that it works". */
export function isCommand(text: string): boolean {
  const [program = '', next = ''] = text.replace(/^(cd \S+ && |\w+=\S* )+/, '').split(/\s+/);
  const isProse = /^(sure|that|the|it|to|with|through|over|all)$/.test(next);
  return (PROGRAMS.has(program) && !isProse) || /^(\.\/|\S*\bbin\/)\S/.test(program);
}

/** A path without the range of lines that may follow it, as in `src/a.py:10-20`. */
export const withoutLines = (path: string): string => path.replace(/(:\d[\d,\s–-]*|#L\d\S*)$/, '');

/** The files that prose names: words with a usual extension, and paths with a folder that are in code spans or end in one. */
export function filesIn(text: string): string[] {
  const words = text.split(/[\s"',;<>{}]+/).filter((word) => word.length < 300 && /[./]/.test(word));
  const paths = words.flatMap((word) => {
    const path = withoutLines(word.replace(/^[(*]*`?|`?[)*.:!?]*$/g, '')).replace(/^\.\//, '');
    const isFile = EXTENSION.test(path)
      ? !PRODUCTS.test(path)
      : path.includes('/') && (word.includes('`') || /[/]$|\.\w+$/.test(path));
    return isFile && PATH.test(path) ? [path] : [];
  });
  return [...new Set(paths)];
}

const SHELL_BLOCK = /^[ \t]*(`{3,}|~{3,})(?:bash|sh|shell|zsh|console)[ \t]*\n([\s\S]*?)^[ \t]*\1/gm;
const ANY_BLOCK = /^[ \t]*(`{3,}|~{3,}).*\n[\s\S]*?^[ \t]*\1/gm;
const FORBIDS = /\b(not|never|avoid|without|instead of)\b|n[’']t\b/i;

/** The commands that a text tells its reader to run: in shell blocks, and in code spans. A script's source is none. */
export function commandsNamedIn(text: string): string[] {
  const inBlocks = Array.from(text.matchAll(SHELL_BLOCK)).flatMap(({ 2: block = '', index }) => {
    const leadIn =
      text
        .slice(Math.max(0, index - 200), index)
        .trimEnd()
        .split('\n')
        .at(-1) ?? '';
    const lines = block
      .replace(/\\\n\s*/g, '')
      .split('\n')
      .map((line) => line.trim());
    const prompted = lines.filter((line) => line.startsWith('$ ')).map((line) => line.slice(2));
    if ((leadIn.endsWith(':') && FORBIDS.test(leadIn)) || /^\s*#!|<<|\b(then|do)$/m.test(block)) return [];
    return prompted.length > 0 ? prompted : lines.filter((line) => line !== '' && !line.startsWith('#'));
  });
  const inSpans = text
    .replace(ANY_BLOCK, '')
    .split(/\n|[.;] /)
    .filter((sentence) => !FORBIDS.test(sentence.replace(/`[^`]*`/g, '')))
    .flatMap((sentence) =>
      spansIn(sentence)
        .filter(
          (span) =>
            /\b(run|execute|running)\W*$/i.test(sentence.slice(0, sentence.indexOf(`\`${span}\``))) ||
            (/ |^\.\/\S+\.sh$/.test(span) && (isCommand(span) || span.startsWith('git '))),
        )
        .map((span) => inItsFolder(span, sentence)),
    );
  return [...new Set([...inBlocks, ...inSpans])];
}

export const ON_ANOTHER_MACHINE = /\s\/(Users|home)\//;

const FOLDER =
  /\b(?:in|inside|within|from|under) (?:the )?(?:`((?!\.\.|-)[\w@.-]+(?:\/[\w@.-]+)*)(\/?)`|([\w][\w./-]*)\/(?=[\s,.)]|$))( (?:folder|directory|package))?/i;

/** The command as it is to be run, if the sentence around it names a folder, as in "run `npm test` inside `server/`". */
export function inItsFolder(command: string, sentence: string): string {
  const start = sentence.indexOf(command);
  const [before, after] = [sentence.slice(0, Math.max(0, start)), sentence.slice(start + command.length)];
  const near = [
    /^`?[\s(]*((?:in|inside|within|from|under) .{0,200})/i.exec(after)?.[1],
    /(?:^|[.;:] )\W*((?:in|inside|within|from) .{0,200})/i.exec(before)?.[1],
  ];
  for (const words of near) {
    const [, quoted, slash, bare, noun] = FOLDER.exec(words ?? '') ?? [];
    const isFolder = slash || noun || (quoted?.includes('/') && !/\.\w+$/.test(quoted));
    const folder = bare ?? (isFolder ? quoted : undefined);
    if (folder && !command.startsWith('cd ') && !command.includes(folder)) return `cd ${folder} && ${command}`;
  }
  return command;
}
