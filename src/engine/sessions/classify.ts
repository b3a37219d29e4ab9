import { z } from 'zod';
import { messageOf } from '../../core/errors.ts';
import type { TaskContextInput } from '../../core/intent/context.ts';
import { type ClassifierOverrides, classifierSettings } from '../../core/intent/settings.ts';
import type { Classification } from '../../core/intent/status.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import { type Overrides, override, parseOverrides } from '../../core/settings/settings.ts';
import { Classifier, OFFLINE } from '../../llm/classifier/classifier.ts';
import { withEnvFile } from '../../llm/providers/endpoint.ts';
import { layoutOf } from '../../persistence/layout.ts';
import { chosenSettings, isInvalidConfig, type TrustOptions } from '../project/config.ts';

/** Any entry of `classifier` in `.agentic/config.json` may be given here too, and overrides it. */
export type ClassifierOptions = ClassifierOverrides &
  TrustOptions & {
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
  { env = process.env, onWarning, cwd: _, trust: __, ...options }: ClassifierOptions,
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
    env: withEnvFile(root, overrides, env),
    settings,
    warn,
    overrides: override(override(inherited, model(overrides.classifier)), model(options)),
  });
}

/** `flags` are the command's own settings, which choose the provider as they do for a run. */
export function projectClassifier(options: ClassifierOptions, flags: Overrides = {}): Classifier {
  const { cwd: root = process.cwd(), onWarning: warn = process.emitWarning } = options;
  let overrides = parseOverrides(flags, 'Settings');
  try {
    overrides = chosenSettings(layoutOf(root), flags, options);
  } catch (error) {
    if (!isInvalidConfig(error)) throw error;
    warn(`The configuration is invalid, so the defaults are used. ${messageOf(error)}`);
  }
  return classifierFor(root, overrides, options);
}

/** Gives a function that classifies texts. Its calls share one cache and one rate limit. */
export function createClassifier(options: ClassifierOptions = {}): Classify {
  const classifier = projectClassifier({ ...options });
  return (text, context) => classifier.classify(text, context);
}

/** Says what a person's words mean. It never throws: whatever goes wrong is an answer with the status ERROR. */
export async function classify(
  text: string,
  context?: TaskContextInput | string,
  options?: ClassifierOptions,
): Promise<Classification> {
  try {
    return await createClassifier(options)(text, context);
  } catch (error) {
    return { status: 'ERROR', message: messageOf(error) };
  }
}
