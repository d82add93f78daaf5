import { parseLocalTime, Refusal, type Site, statusNamed, type Version } from "./site.ts";

type Test = (issue: Version) => boolean;

const FIELDS: Record<string, (issue: Version) => (string | number | null)[]> = {
  id: ({ id }) => [id],
  key: ({ key }) => [key],
  created: ({ created }) => [created],
  updated: ({ updated }) => [updated],
  project: ({ fields }) => [fields.project],
  status: ({ fields }) => [fields.status],
  statuscategory: ({ fields }) => [statusNamed(fields.status).category],
  labels: ({ fields }) => fields.labels,
  issuetype: ({ fields }) => [fields.issuetype],
  priority: ({ fields }) => [fields.priority],
};

/** Runs a query on the index: comparisons, `in`, `and`, `or`, `not` and `order by`. */
export function runJql(site: Site, query: string): Version[] {
  const tokens = query.match(/"[^"]*"|'[^']*'|[!<>]=|[\w.-]+|\S/g) ?? [];
  let position = 0;
  const take = (word: string) => tokens[position]?.toLowerCase() === word && ++position > 0;
  const fail = (): never => {
    throw new Refusal(`Error in the JQL Query: unexpected '${tokens[position] ?? "end"}'.`);
  };
  const field = () => FIELDS[tokens[position++]?.toLowerCase() ?? ""] ?? fail();
  const value = () => (/^["'\w]/.test(tokens[position] ?? "") ? tokens[position++]! : fail());
  const plain = (text: unknown) =>
    String(text)
      .replace(/^["']|["']$/g, "")
      .toLowerCase();
  const many = <T>(separator: string, item: () => T) => {
    const items = [item()];
    while (take(separator)) items.push(item());
    return items;
  };
  const closed = <T>(inside: T) => (take(")") ? inside : fail());

  const any = (): Test => {
    const groups = many("or", () => many("and", clause));
    return (issue) => groups.some((tests) => tests.every((test) => test(issue)));
  };
  const clause = (): Test => {
    if (take("(")) return closed(any());
    if (take("not")) {
      const test = clause();
      return (issue) => !test(issue);
    }
    const read = field();
    const order = [">=", ">", "<=", "<"].find(take);
    if (order) {
      const text = value();
      const bound = /^\d+$/.test(text) ? Number(text) : parseLocalTime(plain(text));
      return (issue) => order.includes("<=>"[Math.sign(Number(read(issue)[0]) - bound) + 1]!);
    }
    const negated = take("not") || tokens[position] === "!=";
    const single = take("=") || take("!=");
    const values = single ? [value()] : take("in") && take("(") ? closed(many(",", value)) : fail();
    const lost = read === FIELDS.id && values.find((id) => !site.issues.has(Number(id)));
    if (lost) throw new Refusal(`An issue with key '${lost}' does not exist for field 'id'.`);
    const wanted = new Set(values.map(plain));
    return (issue) => read(issue).some((has) => wanted.has(plain(has))) !== negated;
  };

  if (tokens.length === 0 || take("order")) throw new Refusal("Unbounded JQL queries are not allowed here.");
  const test = any();
  const sortKey = () => ({ read: field(), sign: take("desc") ? -1 : (take("asc"), 1) });
  const keys = take("order") && take("by") ? many(",", sortKey) : [];
  if (position < tokens.length) fail();
  const compare = (a: any, b: any) => (a < b ? -1 : a > b ? 1 : 0);
  return site
    .indexed()
    .filter(test)
    .sort((a, b) =>
      keys.reduce((found, { read, sign }) => found || sign * compare(read(a)[0], read(b)[0]), 0),
    );
}
