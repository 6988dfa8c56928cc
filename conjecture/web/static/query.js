// A query is the command and the fields that it uses. Its key is the fragment of its URL.

const COMMAND_FIELDS = new Map([["generate", ["input", "offset", "next", "array"]], ["verify", ["input", "claim", "offset"]]]);

const readField = (field) => (field.type === "checkbox" ? field.checked && "true" : field.value.trim());

export function readQuery(form, command) {
  const fields = COMMAND_FIELDS.get(command).map((name) => [name, readField(form.elements[name])]);
  return Object.fromEntries([["command", command], ...fields.filter(([, value]) => value)]);
}

export function fillForm(form, query) {
  for (const name of ["input", "claim", "offset", "next"]) {
    form.elements[name].value = query[name] ?? form.elements[name].defaultValue;
  }
  form.elements.array.checked = query.array === "true";
}

export const encodeQuery = (query) => `#${new URLSearchParams(query)}`;

// Return the query in `fragment`, or null if it has no valid command.
export function decodeQuery(fragment) {
  const query = Object.fromEntries(new URLSearchParams(fragment.slice(1)));
  return COMMAND_FIELDS.has(query.command) ? query : null;
}
