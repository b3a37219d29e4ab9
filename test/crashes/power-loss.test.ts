import { withFault } from './faults.ts';
import { sweep } from './sweep.ts';

/** Recovery makes about this many writes before the run is past the step that it repeats. */
const RECOVERY_WRITES = 37;

sweep('a power cut at every write, and another during recovery, changes nothing', {
  recover: (project, at, first) =>
    withFault({ at: 1 + ((at * 7) % RECOVERY_WRITES), powerLoss: first === 'old' ? 'empty' : 'old' }, () =>
      project.run(),
    ),
});
