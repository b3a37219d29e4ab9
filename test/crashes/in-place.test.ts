import { withFault } from './faults.ts';
import { sweep } from './sweep.ts';

sweep(
  'a power cut at every write changes nothing',
  (project, at) => withFault({ at, powerLoss: at % 4 < 2 ? 'empty' : 'old' }, () => project.run()),
  { jobs: 'no isolation', every: 6 },
);
