import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { cannotFail } from '../../core/gate/definition.ts';
import { parseJson } from '../../core/text/json.ts';
import { readText } from '../files/files.ts';
import { statAt } from '../files/places.ts';

const Manifest = z.object({ scripts: z.object({ test: z.string() }), packageManager: z.string().optional() });

class Project {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  has(path: string): boolean {
    return statAt(join(this.#root, path)) !== undefined;
  }

  text(path: string): string {
    return readText(this.#root, path) ?? '';
  }

  names(folder: string): string[] {
    const path = join(this.#root, folder);
    return statAt(path)?.isDirectory() ? readdirSync(path) : [];
  }
}

function node(project: Project): string | undefined {
  const manifest = parseJson(project.text('package.json'), Manifest);
  if ('problem' in manifest || cannotFail(manifest.value.scripts.test)) return undefined;
  const declared = /^(npm|pnpm|yarn)@/.exec(manifest.value.packageManager ?? '')?.[1];
  const locked = project.has('pnpm-lock.yaml') ? 'pnpm' : project.has('yarn.lock') ? 'yarn' : 'npm';
  return `${declared ?? locked} test`;
}

function python(project: Project): string | undefined {
  const isConfigured =
    project.has('pytest.ini') ||
    project.has('conftest.py') ||
    ['pyproject.toml', 'setup.cfg', 'tox.ini'].some((file) => /\bpytest\b/.test(project.text(file)));
  const hasTests = ['.', 'tests', 'test', 'tests/unit'].some((folder) =>
    project.names(folder).some((name) => /^test_.*\.py$|_test\.py$|^conftest\.py$/.test(name)),
  );
  if (!isConfigured && !hasTests) return undefined;
  const interpreter = ['.venv/bin/python', 'venv/bin/python'].find((path) => project.has(path));
  if (interpreter) return `${interpreter} -m pytest`;
  if (project.has('uv.lock')) return 'uv run pytest';
  return project.has('poetry.lock') ? 'poetry run pytest' : 'python3 -m pytest';
}

const cargo = (project: Project): string | undefined => (project.has('Cargo.toml') ? 'cargo test' : undefined);
const go = (project: Project): string | undefined => (project.has('go.mod') ? 'go test ./...' : undefined);

function make(project: Project): string | undefined {
  const rules = ['GNUmakefile', 'makefile', 'Makefile'].map((file) => project.text(file)).join('\n');
  const target = ['test', 'check'].find((name) =>
    new RegExp(`^([\\w.-]+ +)*${name}( +[\\w.-]+)* *:(?!=)`, 'm').test(rules),
  );
  return target && `make ${target}`;
}

/** The command that runs the project's tests, going by its manifests. */
export function detectTestCommand(root: string): string | undefined {
  const project = new Project(root);
  return node(project) ?? cargo(project) ?? go(project) ?? python(project) ?? make(project);
}
