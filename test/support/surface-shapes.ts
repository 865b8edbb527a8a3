// JSON Schemas as lines, cut so that what breaks a program changes a line and an addition only adds some.

const LIMITS = ["minimum", "exclusiveMinimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern"];

/** The plain alternatives that a schema allows. */
function alternativesOf(schema) {
  const several = schema.anyOf ?? schema.oneOf ?? schema.enum?.map((value) => ({ const: value }));
  if (several) return several.flatMap(alternativesOf);
  return Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : [schema];
}

const nameOf = ({ $ref }) => $ref?.split("/").at(-1);

function kindOf(schema) {
  if ("const" in schema) return "enum";
  const kind = nameOf(schema) ?? schema.type ?? "any";
  const within = schema.items ? `<${kindsOf(schema.items).join(" | ")}>` : "";
  return kind + within;
}

function limitsOf(schema) {
  const limits = LIMITS.filter((key) => key in schema && Math.abs(schema[key]) !== Number.MAX_SAFE_INTEGER);
  return limits.map((key) => `${key}=${schema[key]}`);
}

const kindsOf = (schema) => [...new Set(alternativesOf(schema).map(kindOf))].sort();

/** What tells one object of a union from the others. */
function tagOf({ properties = {} }) {
  const [name, field] = Object.entries(properties).find(([, each]) => "const" in each) ?? [];
  return name ? `{${name}=${field.const}}` : "";
}

/**
 * A lister of schemas. `isGiven` says that a program sends the value, so a further type does no harm and a further
 * required field does. For a value that it reads, the reverse holds. One of `named` is listed under its own name.
 */
export function shapeLister(named = {}) {
  const seen = new Set();

  function linesOf(path, schema, isGiven, mark = "") {
    const kinds = isGiven ? kindsOf(schema) : [kindsOf(schema).join(" | ")];
    return [
      ...kinds.map((kind) => `${path}${mark}: ${kind}`),
      ...[schema, schema.items ?? {}]
        .flatMap(alternativesOf)
        .flatMap(limitsOf)
        .map((limit) => `${path} has ${limit}`),
      ...(isGiven && "default" in schema ? [`${path} defaults to ${JSON.stringify(schema.default)}`] : []),
      ...insideOf(path, schema, isGiven),
    ];
  }

  function insideOf(whole, schema, isGiven) {
    const alternatives = alternativesOf(schema);
    const isUnion = alternatives.filter((each) => each.properties).length > 1;
    return alternatives.flatMap((each) => {
      const path = whole + (isUnion ? tagOf(each) : "");
      if ("const" in each) return `${path} = ${JSON.stringify(each.const)}`;
      if (each.$ref) return namedLines(nameOf(each), isGiven);
      if (each.items) return insideOf(path, each.items, isGiven);
      const { additionalProperties: rest, takes, gives } = each;
      return [
        ...(each.properties ? fieldLines(path, each, isGiven) : []),
        ...(typeof rest === "object" ? linesOf(`${path}.*`, rest, isGiven) : []),
        ...(takes ? [...fieldLines(`${path}()`, takes, !isGiven), ...linesOf(`${path}()`, gives, isGiven)] : []),
      ];
    });
  }

  function fieldLines(path, { properties, required = [] }, isGiven) {
    const fields = Object.entries(properties).flatMap(([name, field]) =>
      linesOf(`${path}.${name}`, field, isGiven, isGiven || required.includes(name) ? "" : "?"),
    );
    return isGiven ? [`${path} requires ${required.toSorted().join(", ") || "nothing"}`, ...fields] : fields;
  }

  function namedLines(name, isSent) {
    const shape = named[name];
    // A program can pass such a thing back, but never makes one.
    const isGiven = isSent && !shape.readOnly;
    const path = isGiven ? `given ${name}` : name;
    if (seen.has(path)) return [];
    seen.add(path);
    return shape.properties ? insideOf(path, shape, isGiven) : linesOf(path, shape, isGiven);
  }

  return {
    given: (path, schema) => linesOf(path, schema, true),
    read: (path, schema) => linesOf(path, schema, false),
  };
}
