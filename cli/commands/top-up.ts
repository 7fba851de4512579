import { Command } from "commander";
import { formatUnits } from "../../shared/money/pricing.ts";
import { withClient } from "../platform/connect.ts";
import { say } from "../terminal/say.ts";
import { printable } from "../terminal/table.ts";
import { formatTime } from "../terminal/wording.ts";
import { positiveAmount } from "./amounts.ts";
import { dataOption } from "./arguments.ts";

export function topUpCommand(signal: AbortSignal): Command {
  return new Command("top-up")
    .description("print the address of a page on which to pay for credit")
    .argument("<amount>", "in whole units, such as 20", positiveAmount)
    .option("--json", "print JSON")
    .addOption(dataOption())
    .action(async (amount_micros: number, { data, json }: { data: string; json?: boolean }) => {
      const topUp = await withClient(data, signal, (client) => client.billing.topUp({ amount_micros }, { signal }));
      console.log(json ? JSON.stringify(topUp) : printable(topUp.url));
      if (json) return;
      const price = `${formatUnits(topUp.amount_micros)} ${topUp.currency.toUpperCase()}`;
      say(`Pay ${price} there by ${formatTime(topUp.expires_at)} UTC. The credit follows.`);
    });
}
