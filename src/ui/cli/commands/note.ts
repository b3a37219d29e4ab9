import { note as leaveNote } from '../../../engine/control/note.ts';
import { print } from '../display/output.ts';

export const note = (words: string[]): void => print(leaveNote(words.join(' ')).message);
