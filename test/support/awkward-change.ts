// A finished run whose one task makes every kind of change that is hard to show.
import { Project } from './project.ts';
import { create, range, replies } from './replies.ts';

const FILES = {
  'bom.txt': 'marked\n',
  'counter.txt': 'main\n-- counter\n',
  'ends.txt': 'one\ntwo\n',
  'old.txt': range(10).join(' kept\n').concat('\n'),
  'run.txt': 'true\n',
};

/** A hook writes what no patch can. */
const HOOK = String.raw`[ -f old.txt ] || exit 0
printf '\357\273\277marked\n' > bom.txt
printf 'main\n++ counter\n' > counter.txt
printf 'one\r\ntwo\r\n' > ends.txt
printf '\033[8mhidden\033[0m \033]0;title\007 \342\200\256\n' > escape.txt
awk 'BEGIN { for (n = 0; n < 6000; n++) printf "%0100d\n", n }' > large.txt
mv old.txt new.txt; echo moved >> new.txt
chmod +x run.txt
echo 'the last file' > z.txt
git add -A`;

export async function withAwkwardChange() {
  const project = new Project({ files: FILES, script: replies(1, create('parts/1.txt', 'good')) });
  project.hook('pre-commit', HOOK);
  await project.run();
  return project;
}
