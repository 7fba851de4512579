/** A binary heap whose top is the item that `compare` sorts first. */
export class Heap<Item> {
  readonly #items: Item[] = [];
  readonly #compare: (a: Item, b: Item) => number;

  constructor(compare: (a: Item, b: Item) => number) {
    this.#compare = compare;
  }

  get top(): Item | undefined {
    return this.#items[0];
  }

  push(item: Item): void {
    let place = this.#items.length;
    for (; place > 0 && this.#compare(item, this.#at((place - 1) >> 1)) < 0; place = (place - 1) >> 1) {
      this.#items[place] = this.#at((place - 1) >> 1);
    }
    this.#items[place] = item;
  }

  pop(): void {
    const last = this.#items.pop();
    const { length } = this.#items;
    if (last === undefined || length === 0) return;
    let place = 0;
    for (let child = 1; child < length; child = 2 * place + 1) {
      if (child + 1 < length && this.#compare(this.#at(child + 1), this.#at(child)) < 0) child++;
      if (this.#compare(last, this.#at(child)) <= 0) break;
      this.#items[place] = this.#at(child);
      place = child;
    }
    this.#items[place] = last;
  }

  #at(place: number): Item {
    return this.#items[place] as Item;
  }
}
