import { z } from 'zod';
import { messageOf } from '../../core/errors/error.ts';
import type { TaskContextInput } from '../../core/intent/context.ts';
import { type ClassifierOverrides, classifierSettings } from '../../core/intent/settings.ts';
import type { Classification } from '../../core/intent/status.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import { type Overrides, override } from '../../core/settings/settings.ts';
import { Classifier, OFFLINE } from '../../llm/classifier/classifier.ts';
import { layoutOf } from '../../persistence/layout.ts';
import { readConfig } from '../project/config.ts';

/** Any entry of `classifier` in `.agentic/config.json` may be given here too, and overrides it. */
export type ClassifierOptions = ClassifierOverrides & {
  cwd?: string;
  /** Where API keys are read from. The default is `process.env`. */
  env?: Environment;
  /** Told of invalid settings and of failed requests. The default is `process.emitWarning`. */
  onWarning?: (message: string) => void;
};

/** A task context may be given as JSON text too. */
type Classify = (text: string, context?: TaskContextInput | string) => Promise<Classification>;

const defined = (options: object): object =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));

/** The classifier that a project's or a run's `overrides` describe. */
export function classifierFor(
  root: string,
  overrides: Overrides,
  { env = process.env, onWarning, cwd: _, ...options }: ClassifierOptions,
): Classifier {
  const warn = onWarning ?? ((message: string): void => process.emitWarning(message));
  const configured = classifierSettings(overrides.classifier, warn);
  const settings = classifierSettings({ ...configured, ...defined(options) }, warn);
  const model = (given: unknown): Overrides =>
    defined(z.object({ model: z.string().optional(), baseUrl: z.string().optional() }).safeParse(given).data ?? {});
  // A script holds a run's replies, and none for the classifier.
  const inherited = overrides.model?.startsWith('scripted/') ? { model: OFFLINE } : overrides;
  return new Classifier({
    root,
    env,
    settings,
    warn,
    overrides: override(override(inherited, model(overrides.classifier)), model(options)),
  });
}

export function projectClassifier(options: ClassifierOptions): Classifier {
  const { cwd: root = process.cwd(), onWarning: warn = process.emitWarning } = options;
  let config: Overrides = {};
  try {
    config = readConfig(layoutOf(root));
  } catch (error) {
    warn(`The configuration is invalid, so the defaults are used. ${messageOf(error)}`);
  }
  return classifierFor(root, config, options);
}

/** Gives a function that classifies texts. Its calls share one cache and one rate limit. */
export function createClassifier(options: ClassifierOptions = {}): Classify {
  const classifier = projectClassifier({ ...options });
  return (text, context) => classifier.classify(text, context);
}

/** Says what a person's words mean. It never throws: whatever goes wrong is an answer with the status ERROR. */
export const classify = (
  text: string,
  context?: TaskContextInput | string,
  options?: ClassifierOptions,
): Promise<Classification> => createClassifier(options)(text, context);
