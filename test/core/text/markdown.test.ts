import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { spansIn } from '../../../src/core/text/code-spans.ts';
import { blockInItem, inlineText, tableRow, titleText } from '../../../src/core/text/markdown.ts';
import { oneLine } from '../../../src/core/text/printable.ts';

const forge = new MarkdownIt({ html: true });
const LIVE = /@\w|[#!]\d|GH-\d|:\/\/|www\.|\[\[|\$/;
const PIECES = [
  ...'`\\*_~[]()<>|&#@!$.:; \n\ra1é…',
  ...['``', '```', '**', '<img src=x>', '<!--', '![a](b)', '&amp;', '&#64;', 'https://a.example', 'www.', '@bob'],
  ...['fixes #12', 'GH-3', '\u001b[0m'],
];
const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join(''));
const inlinesOf = (markdown) => forge.parse(markdown, {}).filter(({ type }) => type === 'inline');

test.each([
  ['Added `slugify(a | b)` to test_mul.', 'Added `slugify(a | b)` to test_mul.'],
  ['Ask @bob (fixes #12).', 'Ask `@bob` (fixes `#12`).'],
  ['Closes https://a.example/issues/1, a/b#2 and GH-3.', 'Closes `https://a.example/issues/1`, `a/b#2` and `GH-3`.'],
  ['<b>2*n</b> in __init__.py', '\\<b>2\\*n\\</b> in \\_\\_init\\_\\_.py'],
  ['`` a`b `` and a lone `', '`` a`b `` and a lone `` ` ``'],
  [`Calls \`${'x'.repeat(100)}\``, `Calls \`${'x'.repeat(72)}…\``],
])('%j is written as %j', (text, markdown) => expect(inlineText(text, 80)).toBe(markdown));

test('any text, in an item or a cell, is only text and code, loses nothing, and has no live word outside code', () => {
  const holds = (text) => {
    const line = `a ${inlineText(text, 200)} z`;
    const [[item], [, cell]] = [inlinesOf(`- ${line}`), inlinesOf(`| a |\n|---|\n${tableRow([line])}`)];
    for (const { children } of [item, cell]) {
      const outsideCode = children.filter(({ type }) => type !== 'code_inline');
      expect(outsideCode.filter(({ type, content }) => type !== 'text' || LIVE.test(content))).toEqual([]);
      const shown = children.map(({ content }) => content).join('');
      expect(shown.replace(/[` ]/g, '')).toBe(`a${oneLine(text).replace(/[` ]/g, '')}z`);
    }
  };
  fc.assert(fc.property(texts, holds), { numRuns: 3000 });
});

test('no text gets out of its code block', () => {
  const holds = (text) => {
    expect(inlinesOf(`- a${blockInItem(text, 'text')}\nz`)).toMatchObject([{ content: 'a' }, { content: 'z' }]);
  };
  fc.assert(fc.property(texts, holds), { numRuns: 1000, examples: [['a\n``\u001b[0m`\n@bob']] });
});

test('in a title, a reference is alone in its code span', () => {
  expect(spansIn(titleText('Run `it, fixes #12 now` for [@bob]', 80)).filter(({ isCode }) => isCode)).toMatchObject([
    { text: '#12' },
    { text: '@bob' },
  ]);
});
