import type { Offer, OfferRequest, PriceList, SetPricesRequest } from "../../shared/schemas/prices.ts";
import type { CallOptions } from "./call-options.ts";
import { segment } from "./paths.ts";
import type { Transport } from "./transport.ts";

/** Prices are micro-units for a million. All but `list` need the operator's key. */
export class PricesClient {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  async list({ signal }: CallOptions = {}): Promise<PriceList> {
    return this.#transport.send("/v1/prices", undefined, signal);
  }

  /** Those that are left out stay as they are. */
  async set(prices: SetPricesRequest, { signal }: CallOptions = {}): Promise<PriceList> {
    return this.#transport.send("/v1/prices", JSON.stringify(prices), signal);
  }

  /** Puts a model on offer, in place of any offer of the same name. */
  async offerModel(request: OfferRequest, { signal }: CallOptions = {}): Promise<Offer> {
    return this.#transport.send("/v1/offers", JSON.stringify(request), signal);
  }

  async withdrawModel(name: string, { signal }: CallOptions = {}): Promise<Offer> {
    return this.#transport.send(`/v1/offers/${segment(name, "name")}`, undefined, signal, "DELETE");
  }
}
