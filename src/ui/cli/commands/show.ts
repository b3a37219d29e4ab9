import { showTask } from '../../../engine/queries/show.ts';
import { markdownLines } from '../display/markdown.ts';
import { print } from '../display/output.ts';

export const show = (task: string): void => print(markdownLines(showTask(task)).join('\n'));
