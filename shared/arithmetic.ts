export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number {
  return sum(values) / values.length;
}

export function sigmoid(logit: number): number {
  return 1 / (1 + Math.exp(-logit));
}
