import { checksum } from "./lib/sums.ts";
import * as k from "./lib/kinds.ts";

function checkout(orders: number): number {
  let sum = 0;
  for (let i = 0; i < orders; i++) sum += checksum(2000000);
  return sum;
}

const cart = k.Cart.create();
cart.weight = cart.weight;
console.log([
  k.declared(1), k.generic(1), k.awaited(1), k.yielded(1), k.streamed(1), k.arrow(1), k.bare(1),
  k.single(1), k.empty(), k.later(1), k.expression(1), k.outer(1), k.größe(1),
  k.table.shorthand(1), k.table.property(1), k.table.classic(1),
  cart.total(1), cart.load(1), cart.field(1), k.callbacks([1], false, k.bare), checkout(40),
].length);
