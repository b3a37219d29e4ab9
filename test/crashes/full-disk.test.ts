import { expect } from 'vitest';
import { withFault } from './faults.ts';
import { sweep } from './sweep.ts';

sweep('a full disk at every write stops the run with its cause, and loses nothing', async (project, at) => {
  const { error } = await withFault({ at, isCrash: false }, () => project.run());
  expect(error, `write ${at}`).toMatchObject({
    name: 'AgenticFlowError',
    message: expect.stringMatching(/no space left.*Nothing is lost/),
  });
});
