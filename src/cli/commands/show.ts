import { showTask } from '../../engine/show.ts';
import { paint, plain, print } from '../display/output.ts';

export function show(task: string): void {
  let fence: string | undefined;
  let isDiff = false;
  const lines = showTask(task)
    .trimEnd()
    .split('\n')
    .map((line) => {
      const [, ticks, language] = /^(`{3,})(\w*)$/.exec(line) ?? [];
      if (ticks && (fence === undefined || ticks === fence)) {
        fence = fence === undefined ? ticks : undefined;
        isDiff = language === 'diff';
        return paint('dim', line);
      }
      if (isDiff && /^[-+]/.test(line)) return paint(line.startsWith('+') ? 'green' : 'red', line);
      return fence === undefined && line.startsWith('#') ? paint('bold', line) : plain(line);
    });
  print(lines.join('\n'));
}
