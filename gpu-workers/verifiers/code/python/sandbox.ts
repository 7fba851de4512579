export function pythonEnvironment(python: string): string {
  return python;
}
