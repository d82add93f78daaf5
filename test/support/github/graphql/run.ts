// Runs a query on GitHub's published schema, within GitHub's limits.
import { readFileSync } from "node:fs";
import * as gql from "graphql";
import { memo } from "../../memo.ts";

const MAX_NODES = 500_000;

let schema: gql.GraphQLSchema | undefined;

export const failure = (type: string, message: string) =>
  new gql.GraphQLError(message, { extensions: { type } });

function loadSchema(): gql.GraphQLSchema {
  // The package's own entry point loads it twice over, even for a test that sends no query.
  const path = new URL("../../../../node_modules/@octokit/graphql-schema/schema.json", import.meta.url);
  return gql.buildClientSchema(JSON.parse(readFileSync(path, "utf8")), { assumeValid: true });
}

const prepare = memo((source: string) => {
  try {
    const document = gql.parse(source);
    const errors = gql.validate(schema!, document);
    return errors.length > 0 ? { errors } : { document, countNodes: nodeCounter(document) };
  } catch (error) {
    return { errors: [error as gql.GraphQLError] };
  }
});

type Count = (variables: Record<string, unknown>) => number;

/** As GitHub counts before it runs anything: each list's size, times the sizes of the lists around it. */
function nodeCounter({ definitions }: gql.DocumentNode): Count {
  const fragments = definitions.filter((each) => each.kind === gql.Kind.FRAGMENT_DEFINITION);
  const operation = definitions.find((each) => each.kind === gql.Kind.OPERATION_DEFINITION)!;

  /** A count for each outermost list. */
  function listsIn({ selectionSet }: { selectionSet?: gql.SelectionSetNode }): Count[] {
    return (selectionSet?.selections ?? []).flatMap((selection) => {
      if (selection.kind === gql.Kind.FRAGMENT_SPREAD)
        return listsIn(fragments.find(({ name }) => name.value === selection.name.value)!);
      if (selection.kind === gql.Kind.INLINE_FRAGMENT) return listsIn(selection);
      const inner = listsIn(selection);
      const bounds = selection.arguments?.filter(({ name }) => ["first", "last", "ids"].includes(name.value));
      if (!bounds?.length) return inner;
      return (values) => {
        const sizes = bounds.map(({ value }): any => gql.valueFromASTUntyped(value, values) ?? 0);
        const size = Math.max(0, ...sizes.map((given) => given.length ?? given));
        return size ? size * (1 + total(inner, values)) : total(inner, values);
      };
    });
  }
  const total = (lists: Count[], values: Record<string, unknown>) =>
    lists.reduce((sum, count) => sum + count(values), 0);

  const lists = listsIn(operation);
  return (variables) => {
    const values = { ...variables };
    for (const { variable, defaultValue } of operation.variableDefinitions ?? [])
      values[variable.name.value] ??= defaultValue && gql.valueFromASTUntyped(defaultValue);
    return total(lists, values);
  };
}

/** A field that the stand-in lacks is an error, so that nobody takes it for GitHub's null. */
const fieldResolver: gql.GraphQLFieldResolver<any, unknown> = (source, args, _, info) => {
  const value = source[info.fieldName];
  if (value === undefined) throw new Error(`the stand-in has no ${info.parentType.name}.${info.fieldName}`);
  return typeof value === "function" ? value(args) : value;
};

export function runQuery(source: string, variables: Record<string, unknown>, rootValue: object) {
  schema ??= loadSchema();
  const { document, countNodes, errors } = prepare(source);
  if (errors) return { errors };
  const nodes = countNodes(variables);
  if (nodes > MAX_NODES) {
    const message = `This query requests up to ${nodes} possible nodes which exceeds the maximum limit of 500,000.`;
    return { errors: [failure("MAX_NODE_LIMIT_EXCEEDED", message)] };
  }
  return gql.executeSync({ schema, document, variableValues: variables, rootValue, fieldResolver });
}
