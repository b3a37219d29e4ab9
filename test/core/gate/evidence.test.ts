import { expect, test } from 'vitest';
import { provingTests } from '../../../src/core/gate/evidence.ts';
import { TestEdits } from '../../../src/core/gate/test-edits.ts';

const ran = (passed, failed) => ({
  exitCode: failed.length,
  results: {
    passed,
    failed: failed.map((name) => ({ name, message: '', isLoadError: false })),
    skipped: [],
    unnamedPasses: 0,
  },
});

test('a test that still fails proves nothing, although another of its name passes', () => {
  expect(provingTests(ran(['empty'], ['empty']), ran(['empty'], ['empty']))).toEqual([]);
  expect(provingTests(ran(['empty'], ['empty']), ran(['empty', 'empty'], []))).toEqual(['empty']);
});

test.each([
  ['a_test.go', 'func TestMain(m *testing.M) {}\nfunc TestMainMenu(t *testing.T) {}', ['TestMainMenu']],
  ['tests/test_a.py', '@pytest.fixture\ndef test_user(): pass\n\ndef test_login(): pass', ['test_login']],
  ['tests/test_a.py', '@pytest_asyncio.fixture(\n  scope="module",\n)\nasync def test_db(): pass', []],
  ['a_test.ts', "Deno.test('adds', () => {});", ['adds']],
  ['a_spec.rb', 'it "adds" do\nend\nit "adds #{n}" do\nend', ['adds']],
  ['CalcTest.php', 'public function setUp() {}\npublic function testAdds() {}', ['testAdds']],
])('only tests with a plain title are expected to run, and no set-up: %s, %j', (path, text, titles) => {
  const change = { path, before: null, after: { bytes: Buffer.from(text), mode: 0o644 } };
  expect(new TestEdits([change], [], () => false).newTitles).toEqual(titles);
});
