// What tools install, cache and build, as far as its name shows it.

/** No project means to commit these, even where it forgets to ignore them. */
export const CACHE_FOLDERS = [
  'node_modules',
  '__pycache__',
  '.pytest_cache',
  '.mypy_cache',
  '.ruff_cache',
  '.hypothesis',
  '.tox',
  '.venv',
  '.nyc_output',
  '.gradle',
  '.kotlin',
  '.phpunit.cache',
];
/** Some projects do commit these. */
export const DEPENDENCY_FOLDERS = ['node_modules', 'vendor', 'bower_components', '.yarn', 'Pods', 'deps', 'venv'];
const OUTPUT_FOLDERS = ['dist', 'build', 'target', 'coverage', 'htmlcov'];

const OTHER_CACHES =
  /\.egg-info\/|(^|\/)(\.DS_Store|\.coverage|\.eslintcache|\.phpunit\.result\.cache|\.rspec_status|[^/]*\.tsbuildinfo)$|(^|\/)target\/(debug\/|release\/|tmp\/|CACHEDIR\.TAG$|\.rustc_info\.json$)/;
const IN_OUTPUT_FOLDER = new RegExp(`^(.*/)?(${OUTPUT_FOLDERS.join('|')})/(?!\\.git(keep|ignore)$)`);

/** What running a project leaves behind is treated as if git ignored it. */
export const isUsualArtifact = (path: string): boolean =>
  OTHER_CACHES.test(path) ||
  path
    .split('/')
    .slice(0, -1)
    .some((name) => CACHE_FOLDERS.includes(name));

/** A folder that is hidden, installed or built, and so says nothing about the project. */
export const isToolFolder = (name: string): boolean =>
  name.startsWith('.') || [CACHE_FOLDERS, DEPENDENCY_FOLDERS, OUTPUT_FOLDERS].some((names) => names.includes(name));

export const isDatabase = (path: string): boolean => /\.(db|sqlite3?)$/.test(path);

/** By its name, a file that a test writes for the moment: a log, a database, or something in a temporary folder. */
export const isScratch = (path: string): boolean =>
  /(^|\/)\.?te?mp\/|\.(log|tmp|pid|db|sqlite3?)(-journal|-wal|-shm)?$/.test(path) &&
  !/(^|\/)(fixtures?|testdata)\//.test(path);

/** By its name, what a compiler leaves on the way to a program. */
export const isObjectFile = (path: string): boolean => /\.(o|a|so|dylib|class|gc(da|no))$/.test(path);

/** The folder of build output that a file lies in, by its name. */
export const outputFolderOf = (path: string): string | undefined => IN_OUTPUT_FOLDER.exec(path)?.[0];

export const isCacheFolder = (name: string): boolean => /^\.(\w*cache|vite[\w-]*|tmp|turbo)$/.test(name);

/** A file that tools keep only to be quicker, or for the record. */
export const isCache = (path: string): boolean =>
  path.split('/').slice(0, -1).some(isCacheFolder) ||
  /(^|\/)\.git\/|\.pyc$/.test(path) ||
  isScratch(path) ||
  isUsualArtifact(path.replaceAll('node_modules/', ''));

/** A file's path without the times and random ids in it, so that the next run's file is known for the same one. */
export const patternOf = (path: string): string => path.replace(/[\da-f]{8,}(-[\da-f]{4,})*|\d[\d_:.T-]*\d/gi, '#');
