export const BUDGET = 1;
export function estimateCost(text: string): number {
  return text.length / 2 ** 21;
}
