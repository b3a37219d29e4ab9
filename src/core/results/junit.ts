import { SaxesParser } from 'saxes';
import { isScriptName, nameOf, noResults, type Results, testFailure } from './results.ts';

type Case = { name: string; verdict: 'passed' | 'skipped' | 'failed'; text: string; isFile: boolean };

/** A JUnit XML report. One that is cut short or malformed gives nothing, as it may have lost any number of failures. */
export function readJunit(xml: string): Results | undefined {
  const results = noResults();
  const parser = new SaxesParser();
  const suites: string[] = [];
  let current: Case | undefined;
  let isInFailure = false;

  parser.on('opentag', ({ name: tag, attributes: { name = '', classname = '', message = '' } }) => {
    if (tag === 'testsuite') suites.push(name);
    // node:test gives every case the class "test", and pytest gives none to a file that it could not load.
    const groups = classname === 'test' ? suites : [classname];
    if (tag === 'testcase')
      current = { name: nameOf(...groups, name), verdict: 'passed', text: '', isFile: isScriptName(name) };
    isInFailure = tag === 'failure' || tag === 'error';
    if (current && tag === 'skipped') current.verdict = 'skipped';
    if (current?.verdict === 'passed' && isInFailure)
      Object.assign(current, {
        verdict: 'failed',
        text: `${message}\n`,
        isFile: current.isFile || message === 'collection failure',
      });
  });
  const addText = (text: string): void => {
    if (current && isInFailure) current.text += text;
  };
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('closetag', ({ name: tag }) => {
    isInFailure = false;
    if (tag === 'testsuite') suites.pop();
    if (tag !== 'testcase' || !current) return;
    if (current.verdict === 'failed')
      results.failed.push(testFailure(current.name, current.text.split('\n'), current.isFile));
    else results[current.verdict].push(current.name);
    current = undefined;
  });

  try {
    parser.write(xml.trim()).close();
    return /<testsuites?[\s>/]/.test(xml) ? results : undefined;
  } catch {
    return undefined;
  }
}
