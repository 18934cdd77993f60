// A function of each kind. A comment at the end of a line gives the name of the one that starts there.
type Step = (x: number) => number;

export function declared(x: number): number { // declared
  return x + 1;
}
export function generic<T>(x: T): T { // generic
  return x;
}
export async function awaited(x: number): Promise<number> { // awaited
  return x + 2;
}
export function* yielded(x: number) { // yielded
  yield x + 3;
}
export async function* streamed(x: number) { // streamed
  yield x + 4;
}
export const arrow = (x: number, y = 1): number => x + y; // arrow
export const bare: Step = x => x + 5; // bare
export const single = (x: number) => x + 6; // single
export const empty = () => 7; // empty
export const later = async (x: number) => x + 8; // later
export const expression = function (x: number) { // expression
  return x + 9;
};
export const outer = function inner(x: number): number { // inner
  return x > 0 ? inner(x - 1) : 10;
};
const before = "größe 😀"; export function größe(x: number) { // größe
  return x + before.length;
}
export const table = {
  shorthand(x: number) { // shorthand
    return x + 11;
  },
  property: (x: number) => x + 12, // property
  classic: function (x: number) { // classic
    return x + 13;
  },
};
export class Cart {
  size: number;
  constructor(size: number) { // Cart
    this.size = size;
  }
  total(x: number): number { // total
    return this.#secret(x) + this.size;
  }
  get weight(): number { // get weight
    return this.size * 2;
  }
  set weight(x: number) { // set weight
    this.size = x;
  }
  static create(): Cart { // create
    return new Cart(1);
  }
  async load(x: number) { // load
    return x + 14;
  }
  #secret(x: number) { // #secret
    return x + 15;
  }
  field = (x: number) => x + 16; // field
}
export function callbacks(list: number[], flag: boolean, other: Step) { // callbacks
  const mapped = list.map(
    (x) => x + 17, // (none)
  );
  const chosen = flag ? other :
    (x: number) => x + 18; // (none)
  const result = (
    function (x: number) { // (none)
      return x + 19;
    })(1);
  return mapped.map(chosen).length + result;
}
