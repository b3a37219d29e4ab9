// Whether it is known that the tests read a workspace.
import { gatesInPlace } from '../../workspace/in-place.ts';
import { suiteOf } from './commands/list.ts';
import type { CommandScope } from './scope.ts';

/** In the sandbox no test can read the checkout, and workers run the commands in clones of their own. */
export const isWorkspaceUntried = (scope: CommandScope): boolean =>
  !gatesInPlace(scope) &&
  !scope.tester.sandbox &&
  scope.settings.temporal === 'off' &&
  scope.store.run.get().trustedCommands?.join('\n') !== suiteOf(scope).join('\n');
