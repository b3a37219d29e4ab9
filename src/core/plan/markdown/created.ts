import { posix } from 'node:path';
import { type Field, filesOf, valuesOf } from './fields.ts';

const AS_NEW = /^[*_]*(create|new|add)[*_]*:|\((new|create)d?( file)?\)/i;
const AS_OLD = /^[*_]*(modify|delete|remove|update|edit|rename|move)[*_]*:/i;
const NOT_FOR_CERTAIN = /\b(optional\w*|if|unless|only when|maybe|may|or|delete\w*|remove\w*|not|never)\b|n[’']t\b/i;
const IS_ONE_FILE = /^[^*?{<[\s]*[^*?{<[\s/]$/;

/**
 * The listed files that a task must leave in place: those marked as new, and in a list that is its scope, any that nothing
 * says is old, or may be done without.
 */
export function createdBy(fields: readonly Field[], isScoped: boolean, prose: string): string[] {
  const doubts = prose.split(/\n|[.;] /).filter((sentence) => NOT_FOR_CERTAIN.test(sentence));
  const entries = fields.flatMap((field) =>
    valuesOf(field).flatMap((value) => {
      const isList = field.value === '';
      // On one line, a remark in brackets is about the path before it.
      return (isList ? [value] : value.split(/[,;](?![^(]*\))/)).map((entry) => ({
        words: entry.replace(/`[^`]*`|\S*[./]\w\S*/g, '').trim(),
        paths: filesOf({ ...field, ...(isList ? { items: [entry] } : { value: entry.trim() }) }),
      }));
    }),
  );
  const paths = entries.flatMap(({ words, paths: listed }) => {
    if (AS_OLD.test(words) || /\b(optional\w*|if|or|delete\w*|remove\w*)\b/i.test(words.split(/ [-–—] /)[0] ?? ''))
      return [];
    if (AS_NEW.test(words)) return listed.slice(0, 1);
    return isScoped ? listed.filter((path) => !doubts.some((one) => one.includes(posix.basename(path)))) : [];
  });
  return [...new Set(paths.filter((path) => IS_ONE_FILE.test(path)))];
}
