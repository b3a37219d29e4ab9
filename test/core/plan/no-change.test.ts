import { expect, test } from 'vitest';
import { kindOf } from '../../../src/core/plan/kind.ts';
import { demandOf } from '../../../src/core/plan/no-change.ts';
import { unplanned } from '../../../src/core/plan/plan.ts';

test.each([
  ['Analyze utils.js to find what to improve', 'Change nothing.', 'study'],
  ['Read the existing code', '', 'study'],
  ['Investigate the crash and fix it', '', 'change'],
  ['Review the parser', '- Add a test for empty input', 'change'],
  ['Read the port from the environment', '', 'change'],
  ['Run the linter and fix any issues', '', 'conditional'],
  ['Update the README if needed', '', 'conditional'],
  ['Audit log for admin actions', '', 'change'],
  ['Review form component', '', 'change'],
  ['Audit the dependencies', '', 'study'],
  ['Investigate and optimize the slow query', '', 'change'],
  ['Read the existing config file at startup', '', 'change'],
  ['Validate email format on signup', '', 'change'],
  ['Create the cache folder if needed by a build', '', 'change'],
  ['Add a parser', '', 'change'],
])('"%s" with "%s" asks for: %s', (title, body, demand) => expect(demandOf(unplanned({ title, body }))).toBe(demand));

test.each([
  ['Create a Stripe account', 'manual'],
  ['Obtain an API key from Stripe', 'manual'],
  ['Submit the extension to the Chrome Web Store', 'manual'],
  ['Test the popup in Firefox', 'manual'],
  ['Open links in the browser', 'edit'],
  ['Create a savings account', 'edit'],
  ['Register with email to create an account', 'edit'],
  ['Create a user account', 'edit'],
  ['Create the account page', 'edit'],
  ['Load settings in the browser extension', 'edit'],
])('"%s" is %s', (title, kind) => expect(kindOf(title, '', false)).toBe(kind));
