const WORDS = {
  task: 'task aufgabe tâche tache tarea tarefa attività compito taak zadanie úkol uppgift görev tugas задача задание завдання タスク 任务 任務 작업 태스크',
  step: 'step prompt schritt étape etape paso passo stap krok steg adım langkah шаг крок ステップ 步骤 步驟 단계',
  phase: 'phase stage fase etapa etap faza aşama фаза этап етап フェーズ 阶段 階段',
};

const NUMBER = String.raw`\d+(?:\.\d+)*[a-z]?(?![\p{Script=Latin}\d])`;
const SEPARATOR = String.raw`\s*(?:[:.)|–—、-]+\s*)?`;
const DECORATION = /^(?:\p{Extended_Pictographic}|\uFE0F|\u200D|\s)+/u;

const startingWith = (prefix: string): RegExp => new RegExp(`^${prefix}${SEPARATOR}`, 'iu');
const wordPattern = (words: string): RegExp =>
  startingWith(String.raw`(?:${words.replaceAll(' ', '|')})\s*[#№-]?\s*(${NUMBER}|T\d+)`);

const PATTERNS = {
  task: wordPattern(WORDS.task),
  step: wordPattern(WORDS.step),
  phase: wordPattern(WORDS.phase),
  /** A phase that is called by a letter, or a milestone. */
  milestone: startingWith(
    String.raw`(?:${WORDS.phase.replaceAll(' ', '|')}|milestone|sprint|part)\s+(${NUMBER}|[A-Z]\d?(?=\s*(?:[:.)(–—-]|$))|[IVX]+\b)`,
  ),
  /** Spec-kit's `T001`. */
  serial: startingWith(String.raw`\[?(T-?\d{1,6}[a-z]?(?:\.\d+)*)\b\]?`),
  /** Conductor's `Task:`. */
  bare: startingWith('task ?():'),
  number: startingWith(String.raw`(\d+(?:\.\d+)+[a-z]?(?=[.:)]?(?:\\?\*)?(?:\s|$))|\d+(?=[.)、](?!\d)))\.?`),
  /** Any word before a number, for the languages that are not listed. */
  word: startingWith(String.raw`\p{L}[\p{L}\p{M}]*\s*(${NUMBER})(?=\s*(?:[:.)–—-]|$))`),
};

export type Form = keyof typeof PATTERNS;
export type Label = { id: string | undefined; title: string; isOptional: boolean };

/** Splits a heading or an item that starts with a label of the given form, such as "Task 3: ", into id and title. */
export function labelOf(text: string, form: Form): Label | undefined {
  const plain = text.replace(DECORATION, '');
  // Full-width digits and colons are one character each, as their plain forms are, so positions carry over.
  const match = PATTERNS[form].exec(plain.replace(/[０-９：．）]/g, (character) => character.normalize('NFKC')));
  if (!match) return undefined;
  const rest = plain.slice(match[0].length);
  return { id: match[1] || undefined, title: rest.replace(/^\*\s+/, ''), isOptional: /^\*\s/.test(rest) };
}

export const isLabelled = (text: string): boolean =>
  (['task', 'step', 'phase', 'number'] as const).some((form) => labelOf(text, form));

export const STATUS_WORDS =
  'status|state|progress|stand|statut|état|estado|stato|situação|durum|stav|trạng thái|статус|состояние|状態|ステータス|進捗|状态|狀態|进度|상태';

/** A heading that is a field: "Status: done", or the word alone with its value on the next line. */
export const STATUS_HEADING = new RegExp(`^\\P{L}*(?:${STATUS_WORDS})\\s*(?:[:：–—]|- |$)\\s*(.*)`, 'iu');

const WORK_WORD = new RegExp(`^(${`${WORDS.task} ${WORDS.step}`.replaceAll(' ', '|')})[sn]?( (name|id|#))?$`, 'iu');

/** Whether a text is only the word for a task or a step. */
export const isWorkWord = (text: string): boolean => WORK_WORD.test(text.trim());
