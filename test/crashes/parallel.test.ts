import { withFault } from './faults.ts';
import { sweep } from './sweep.ts';

sweep(
  'a power cut at every write changes nothing',
  (project, at) => withFault({ at, powerLoss: at % 2 === 0 ? 'empty' : 'old' }, () => project.run()),
  'two jobs',
);
