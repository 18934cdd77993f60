// The planted loop. Types and comments keep its lines apart from those of any compiler's output.
export interface Item {
  price: number;
  count: number;
}

export function checksum(rounds: number): number {
  let hash: number = 0;
  for (let i = 0; i < rounds; i++) hash = (hash * 31 + (i ^ (hash >> 3))) | 0;
  return hash;
}
