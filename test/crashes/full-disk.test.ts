import { expect } from 'vitest';
import { withFault } from './faults.ts';
import { sweep } from './sweep.ts';

sweep('a full disk at every write stops the run with its cause, and loses nothing', {
  every: 6,
  async strike(project, at) {
    const { writes, error } = await withFault({ at, isCrash: false }, () => project.run());
    // A run may be over a few writes early, since the number of git's folders that it syncs depends on its commits' ids.
    if (writes.length < at) return expect(error).toBeUndefined();
    expect(error, `write ${at}`).toMatchObject({
      name: 'AgenticFlowError',
      message: expect.stringMatching(/no space left.*Nothing is lost/),
    });
  },
});
