// What the dialects share: a plan and its tasks with all that a dialect does not know of filled in, positions, and statuses.
import { filesIn } from './mentions.ts';
import { blankTask, type Draft, type DraftTask, type Reading } from './plan.ts';

export const draftTask = (task: Pick<DraftTask, 'id' | 'title' | 'line' | 'body'> & Partial<DraftTask>): DraftTask => ({
  ...blankTask(),
  kind: 'edit',
  files: filesIn(`${task.title}\n${task.body}`),
  needs: null,
  ...task,
});

export const draftOf = (draft: Pick<Draft, 'dialect' | 'tasks'> & Partial<Draft>): Draft => ({
  title: '',
  preamble: '',
  tests: [],
  leftOut: [],
  marks: [],
  doubts: [],
  ...draft,
});

/** A reading that is worked out only if it is taken. `doubts` are those about choosing it. One that `isRepeat` has the tasks of a likelier one. */
export type LazyReading = Reading & { isRepeat: boolean; draft: () => Draft; doubts: () => string[] };

export const readingOf = (name: string, what: string, draft: Draft): LazyReading => ({
  name,
  what,
  tasks: draft.tasks.length,
  first: draft.tasks[0]?.title ?? '',
  isRepeat: false,
  draft: () => draft,
  doubts: () => [],
});

/** Turns offsets in a text into lines, which count from 1, and columns. */
export class Positions {
  readonly #starts: number[];

  constructor(text: string) {
    this.#starts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  }

  of(offset: number): { line: number; column: number } {
    let [low, high] = [0, this.#starts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.#starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (this.#starts[low] ?? 0) };
  }
}

// The words and signs by which authors say how a task stands.

const any = (words: string): RegExp =>
  new RegExp(
    `^(${words.trim().split(/\s+/).join('|').replaceAll('_', '[ _-]?')})(?![\\p{Script=Latin}\\p{Script=Cyrillic}])`,
    'iu',
  );

const DONE =
  any(`done completed? finished closed implemented resolved shipped fixed erledigt fertig abgeschlossen termin[ée]e? fait
  complet[ao]d[ao] complet[ao] hecho terminad[ao] conclu[íi]d[ao] feito fatto completat[ao] klaar gereed klar hotovo zrobione ukończon[eao]
  tamamlandı bitti selesai hoàn_thành xong готово? выполнен[оаы]? сделано завершен[оаы]? завершён виконано 完了 済み? 実装済み? 已完成 完成 완료`);
const DROPPED =
  any(`cancell?ed dropped skipped deferred obsolete won[’']?t_(do|fix) n/a tombstone superseded abgebrochen annul[ée]e? cancelad[ao]
  отменен[оаы]? 中止 已取消 取消 취소`);
const OPEN =
  any(`to_do open pending planned backlog not_started not_done new ready blocked waiting in_progress in_review review doing wip started partial
  draft tbd offen in_arbeit geplant à_faire en_cours pendiente en_progreso pendente a_fazer em_andamento da_fare in_corso bekliyor yapılacak
  в_работе не_начат[оа]? ожидает запланировано 未着手 未完了 未実装 進行中 作業中 待办 待开始 待完成 未开始 未完成 进行中 대기 예정 진행_중 미완료`);
const DONE_SIGN = /^(✅|✔|✓|☑|☒|\[x\]|x$|yes$|:white_check_mark:|:heavy_check_mark:)/i;
const OPEN_SIGN = /^(⬜|☐|🔲|⏳|🚧|🔄|❌|🟡|🔴|⚪|⏸|\[ ?\]|no$)/iu;

type WrittenStatus = 'done' | 'dropped' | 'open';

/** What a status says, if it is one. Its words count for more than its sign, as in "✅ Ready". */
export function parseStatus(status: string): WrittenStatus | undefined {
  const text = status.replace(/[*`~]/g, '').trim();
  const words = text.replace(/^(\[.?\]|[^\p{L}])+/u, '');
  if (OPEN.test(words)) return 'open';
  if (DROPPED.test(words)) return 'dropped';
  return DONE.test(words) || DONE_SIGN.test(text) ? 'done' : OPEN_SIGN.test(text) ? 'open' : undefined;
}
