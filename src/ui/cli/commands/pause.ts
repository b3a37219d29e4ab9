import { pause as askToPause } from '../../../engine/control/pause.ts';
import { print } from '../display/output.ts';

export const pause = (): void => print(askToPause().message);
