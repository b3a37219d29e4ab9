// What a part of a document is for, by what its headings say: the work, checks on the work, or its description.

import { oneLine } from '../../text/printable.ts';
import type { Omission } from '../plan.ts';
import { isWorkWord, labelOf } from './labels.ts';
import { ancestorsOf, type Node, type Outline } from './outline.ts';

type SectionRole = 'work' | 'check' | 'description';

const any = (words: string): string => `(?:${words.trim().split(/\s+/).join('|').replaceAll('_', ' ')})`;

const CHECK_TOPIC =
  /(acceptance|success(?= (criteria|metrics|measures)|\W*$)|definition of done|done when|(completion|exit) criteria|verification|validation commands|post[- ]completion)\b/i;
const CHECK_HEADING = new RegExp(
  `^\\P{L}*((final|manual|overall|testing|tests?|quality|validation|and|user)\\P{L}+)*${CHECK_TOPIC.source}`,
  'iu',
);
const CHECKS = new RegExp(
  any(`^(manual_|browser_)?(test(ing)?|qa|review|validation|quality)_(check)?(list|plan|cases|scenarios|guidance|steps|strategy|gates?|results)
  smoke_test how_to_(test|verify) ^manual_(test|qa|check) ^verify$ ^validation$ expected_(result|behaviou?r|outcome) crit[eèé]ri kriteri
  критери проверка テストリスト テストケース 検証 確認事項 確認項目 完了条件 受け?入れ 验收 验证 驗收 驗證 测试清单 검증 완료_조건 verificaci[óo]n verifica[çc][ãa]o doğrulama`),
  'iu',
);
const WORK = new RegExp(
  `^${any(`(detailed_|concrete_|proposed_|planned_|required_|remaining_|open_|code_|implementation_|execution_|development_|migration_|action_|work_)*(tasks?|steps|to-?_?dos?|changes|phases|milestones|(action|work)_items|task_(list|breakdown))
  (step.by.step_|detailed_|proposed_)?(implementation|execution)(_plan|_details)? (the_)?plan(_of_work)? work_(plan|breakdown) roadmap backlog files_to_(modify|change|create)\\S*(_.*)?
  adımlar görevler aufgaben schritte umsetzung implementaci[óo]n implementa[çc][ãa]o задачи шаги этапы план_работ реализация 実装(手順|ステップ|計画|内容|タスク)? 変更内容 作業(内容|手順) 手順
  (实施|实现|执行|實作|實施)(步骤|计划|步驟|計畫) 任务(列表|清单) 修改(内容|文件|檔案) 구현(_단계|_계획)? 작업_목록`)}$|\\bbreakdown$`,
  'iu',
);
const DESCRIPTION = new RegExp(
  `^${any(`(project_|executive_|technical_|key_|design_|current_|known_|open_|potential_|important_|architectur(e|al)_|dev_|implementation_|other_)*(overview|summary|context|background|goals?|non-goals|aims|objectives?|purpose|problems?(_statement)?|motivation|scope|state|architecture|decisions?|principles|constraints|assumptions|risks?|notes?|references?|resources|questions|considerations|alternatives|dependencies|prerequisites|benefits|glossary|appendix|legend|insights|findings|limitations|conventions|introduction|conclusion)(_?(and|&|/)_?.*)?
  out_of_scope table_of_contents contents change_?log how_it_works rollback(_plan)? .*\\bexamples? root_cause.* özet kontext ziele? resumen contexto objetivos? visão_geral обзор контекст цель риски 概要 背景 目的 目標 目标 概述 注意事項 注意事项 风险 リスク 개요 배경`)}$`,
  'iu',
);

/** What a heading's own words say of its section. */
export function roleIn(heading: string): SectionRole | undefined {
  const title = (labelOf(heading, 'number')?.title ?? heading).slice(0, 200);
  const words = title.replace(/\s*[(（].*|^\P{L}+|\P{L}+$/gu, '');
  if (CHECK_HEADING.test(words) || (words.length < 40 && CHECKS.test(words))) return 'check';
  return WORK.test(words) || isWorkWord(words) ? 'work' : DESCRIPTION.test(words) ? 'description' : undefined;
}

const roles = new WeakMap<Node, SectionRole | undefined>();

/** The role of what lies under a heading. The document's own title says nothing of that. */
export function roleUnder(heading: Node): SectionRole | undefined {
  if (!roles.has(heading)) {
    const own = roleIn(heading.text);
    roles.set(heading, heading.isTitle ? undefined : (own ?? roleOf(heading)));
  }
  return roles.get(heading);
}

/** The nearest heading that says anything decides, unless a line just above the list does. */
export function roleOf(node: Node | undefined): SectionRole | undefined {
  const introduced =
    node?.leadIn === undefined ? undefined : /^tests?\W*$/i.test(node.leadIn) ? 'check' : roleIn(node.leadIn);
  const heading = node && ancestorsOf(node).findLast(({ type }) => type === 'heading');
  return introduced ?? (heading && roleUnder(heading));
}

export const isAside = (node: Node): boolean => roleOf(node) === 'check' || roleOf(node) === 'description';

/** Whether it lies under a heading that leaves no doubt of being about how the work is judged. */
export const isCheck = (node: Node): boolean =>
  ancestorsOf(node).some(
    ({ type, isTitle, text }) =>
      type === 'heading' && !isTitle && CHECK_HEADING.test(labelOf(text, 'phase')?.title ?? text),
  );

const VERB = new RegExp(
  `^\\W*${any(`add write create implement fix update remove delete rename move refactor replace extend make(?!_sure) set_up configure
  document support handle change migrate extract introduce integrate define allow enable address resolve automate build install setup
  initiali[sz]e modify convert wire improve enforce run deploy generate split port upgrade drop expose use`)}\\b`,
  'i',
);

/** Lines that start with a verb are likelier to be a document's tasks. */
export const startsWithVerb = (title: string): boolean => VERB.test(title);

const LOOKS_LIKE_A_TASK = /^\s*(?:<!--\s*)?(?:(?:[-*+]|\d+[.)])\s+\[[ xX~-]\]\s|#+\s*task\s*\d)/i;
const POSES_AS_A_HEADING = /^[*_]*task\s*\d+[*_]*\s*[:.]/i;

/**
 * What a reader of the document might take for a task although it is none, and why not. `tasks` are the lines that the
 * tasks have, and `what` says what they are. A task's own steps are not listed.
 */
export function omissionsIn(
  outline: Outline,
  tasks: readonly { line: number; end: number }[],
  what: string | undefined,
  groups: ReadonlySet<Node> = new Set(),
): Omission[] {
  const { lines, hidden, nodes } = outline;
  const isInTask = new Uint8Array(lines.length);
  for (const { line, end } of tasks) isInTask.fill(1, line, end);
  const omit = (line: number, why: string): Omission[] => [
    { line: line + 1, text: oneLine(lines[line] ?? '', 100), why },
  ];

  const unread = lines.flatMap((text, line) => {
    if (hidden[line]) return LOOKS_LIKE_A_TASK.test(text) ? omit(line, `it is in ${hidden[line]}`) : [];
    return POSES_AS_A_HEADING.test(text) && what !== 'numbered bold lines'
      ? omit(line, 'it is neither a heading nor a checkbox')
      : [];
  });
  const passedOver = nodes.flatMap((node) => {
    const isHeading = node.type === 'heading' && (labelOf(node.text, 'task') ?? labelOf(node.text, 'step'));
    const isListed =
      node.type === 'item' &&
      node.depth === 1 &&
      !isAside(node) &&
      (startsWithVerb(node.text) || roleOf(node) === 'work');
    const isNumbered = node.number && node.depth === 1 && (what ?? 'numbered items') === 'numbered items';
    if (
      what === 'plain headings' &&
      node.type === 'heading' &&
      !isInTask[node.line] &&
      !node.isTitle &&
      roleIn(node.text)
    )
      return omit(node.line, 'it seems to describe or check the work');
    if (isInTask[node.line] || !(node.box || isHeading || isNumbered || (isListed && node.number))) return [];
    if (groups.has(node)) return omit(node.line, 'it is a group, and the tasks are under it');
    if (node.text === '') return omit(node.line, 'it has no text');
    if (isCheck(node) || roleOf(node) === 'check') return omit(node.line, 'it is in a section about checking the work');
    return omit(
      node.line,
      isAside(node) ? 'it is in a section that describes the work' : `the tasks of this plan are its ${what}`,
    );
  });
  return [...unread, ...passedOver];
}
