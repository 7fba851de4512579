/** The value at a path such as `env.rewards[0]`. A key that has dots of its own is found too, when it is the whole path. */
export function valueAt(root: unknown, path: string): unknown {
  return child(root, path) ?? valueAtKeys(root, path.split(/[.[\]]/).filter(Boolean));
}

export function valueAtKeys(root: unknown, keys: string[]): unknown {
  return keys.reduce(child, root);
}

function child(parent: unknown, key: string): unknown {
  return typeof parent === "object" && parent && Object.hasOwn(parent, key) ? Reflect.get(parent, key) : undefined;
}
