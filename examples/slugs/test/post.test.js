import assert from 'node:assert/strict';
import { test } from 'node:test';
import { linkTo } from '../src/post.js';

test('a link names its post', () => {
  assert.equal(linkTo({ id: 7, title: 'Hello, world' }), '/posts/7');
});
