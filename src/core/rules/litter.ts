const USUAL =
  /(^|\/)(node_modules|__pycache__|\.pytest_cache|\.mypy_cache|\.ruff_cache|\.hypothesis|\.tox|\.venv|\.nyc_output|\.gradle|[^/]*\.egg-info)\/|(^|\/)(\.DS_Store|\.coverage|\.eslintcache|[^/]*\.tsbuildinfo)$|(^|\/)target\/(debug\/|release\/|tmp\/|CACHEDIR\.TAG$|\.rustc_info\.json$)/;

/** What running a project leaves behind is no part of a change, even where the project forgets to ignore it. */
export const isUsualLitter = (path: string): boolean => USUAL.test(path);

/** A file that tools keep only to be quicker, or for the record. */
export const isCache = (path: string): boolean =>
  /(^|\/)\.(\w*cache|vite\w*|tmp|turbo|git)\/|\.(log|pyc|db|sqlite3?)$/.test(path) ||
  isUsualLitter(path.replaceAll('node_modules/', ''));

/** A file's path without the times and random ids in it, so that the next run's file is known for the same one. */
export const patternOf = (path: string): string => path.replace(/[\da-f]{8,}(-[\da-f]{4,})*|\d[\d_:.T-]*\d/gi, '#');
