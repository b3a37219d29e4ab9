// GitHub's own description of its REST API, as a judge of requests and a source of replies.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Ajv } from 'ajv';

const spec = JSON.parse(
  readFileSync(createRequire(import.meta.url).resolve('@octokit/openapi/generated/api.github.com.json'), 'utf8'),
  // OpenAPI allows `nullable` beside a choice of schemas, and JSON Schema does not.
  (_, value) => {
    if (value?.nullable !== true || (value.type && !value.enum)) return value;
    const { nullable: __, ...schema } = value;
    return { anyOf: [schema, { type: 'null' }] };
  },
);
const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, code: { optimize: false } });
ajv.addSchema({ components: { schemas: spec.components.schemas } }, 'github');
const validators = new Map();

const resolved = (node) =>
  node.$ref
    ? resolved(
        node.$ref
          .split('/')
          .slice(1)
          .reduce((parent, name) => parent[name], spec),
      )
    : node;

function assertFits(schema, value, what) {
  if (!validators.has(schema))
    validators.set(schema, ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"github#/'))));
  const validate = validators.get(schema);
  if (!validate(value)) throw new Error(`${what}: ${ajv.errorsText(validate.errors)}`);
}

/** `given`, with whatever else the schema requires. A field that the schema does not know is an error. */
function completed(node, given) {
  const schema = resolved(node);
  const [choice] = schema.anyOf ?? schema.oneOf ?? [];
  if (given === null || (given === undefined && schema.nullable)) return null;
  if (choice) return completed(choice, given);
  if (schema.type === 'array') return (given ?? []).map((item) => completed(schema.items, item));
  if (!schema.properties)
    return given ?? schema.enum?.[0] ?? { string: '', integer: 1, number: 1, boolean: false }[schema.type] ?? {};
  const names = [...new Set([...(schema.required ?? []), ...Object.keys(given ?? {})])];
  return Object.fromEntries(
    names.map((name) => {
      if (!schema.properties[name]) throw new Error(`GitHub has no field ${name} in ${schema.title}`);
      return [name, completed(schema.properties[name], given?.[name])];
    }),
  );
}

/** Throws unless GitHub would take the request. Gives a function that makes a whole reply of a few fields. */
export function checkRequest(route, query, body) {
  const [method, path] = route.split(' ');
  const operation = spec.paths[path][method.toLowerCase()];
  const parameters = operation.parameters.map(resolved);
  for (const [name, value] of query) {
    const { schema } = parameters.find((one) => one.name === name && one.in === 'query') ?? {};
    if (!schema) throw new Error(`${route} takes no ${name}`);
    assertFits(schema, schema.type === 'integer' ? Number(value) : value, `${name} of ${route}`);
  }
  const taken = operation.requestBody?.content['application/json'].schema;
  if (taken) assertFits(taken, body, route);
  const unknown = Object.keys(body ?? {}).find((name) => !taken?.properties[name]);
  if (unknown) throw new Error(`${route} takes no ${unknown}`);
  return (status, fields) => {
    const schema = resolved(operation.responses[status]).content?.['application/json'].schema;
    const reply = schema && completed(schema, fields);
    if (schema) assertFits(schema, reply, `The reply to ${route}`);
    return reply;
  };
}
