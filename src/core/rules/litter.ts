const USUAL =
  /(^|\/)(node_modules|__pycache__|\.pytest_cache|\.mypy_cache|\.ruff_cache|\.hypothesis|\.tox|\.venv|\.nyc_output|\.gradle|[^/]*\.egg-info)\/|(^|\/)(\.DS_Store|\.coverage|\.eslintcache|[^/]*\.tsbuildinfo)$|(^|\/)target\/(debug\/|release\/|tmp\/|CACHEDIR\.TAG$|\.rustc_info\.json$)/;

/** What running a project leaves behind is no part of a change, even where the project forgets to ignore it. */
export const isUsualLitter = (path: string): boolean => USUAL.test(path);

export const isDatabase = (path: string): boolean => /\.(db|sqlite3?)$/.test(path);

/** By its name, a file that a test writes for the moment: a log, a database, or something in a temporary folder. */
export const isScratch = (path: string): boolean =>
  /(^|\/)\.?te?mp\/|\.(log|tmp|pid|db|sqlite3?)(-journal|-wal|-shm)?$/.test(path) &&
  !/(^|\/)(fixtures?|testdata)\//.test(path);

/** By its name, what a compiler leaves on the way to a program. */
export const isObjectFile = (path: string): boolean => /\.(o|a|so|dylib|class|gc(da|no))$/.test(path);

/** The folder of build output that a file lies in, by its name. */
export const outputFolderOf = (path: string): string | undefined =>
  /^(.*\/)?(dist|build|target|coverage|htmlcov)\/(?!\.git(keep|ignore)$)/.exec(path)?.[0];

/** A file that tools keep only to be quicker, or for the record. */
export const isCache = (path: string): boolean =>
  /(^|\/)\.(\w*cache|vite\w*|tmp|turbo|git)\/|\.pyc$/.test(path) ||
  isScratch(path) ||
  isUsualLitter(path.replaceAll('node_modules/', ''));

/** A file's path without the times and random ids in it, so that the next run's file is known for the same one. */
export const patternOf = (path: string): string => path.replace(/[\da-f]{8,}(-[\da-f]{4,})*|\d[\d_:.T-]*\d/gi, '#');
