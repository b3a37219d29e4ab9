// released.json has the SHA-256 of each stored example of a released format. Add a format's files to it on its release.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const FORMATS = fileURLToPath(new URL('../fixtures/formats', import.meta.url));
export const RELEASED = JSON.parse(readFileSync(`${FORMATS}/released.json`, 'utf8'));

export const isReleased = (kind, version) => `${kind}/${version}/shape.json` in RELEASED;
