import { type UsageReport, usageQuerySchema, usageReportSchema } from "../../shared/schemas/usage.ts";
import { validate } from "../../shared/schemas/validate.ts";
import { usageCsv, usageReport } from "../ledger/usage-report.ts";
import { type AccountRoute, forNamedAccount, type Route } from "./route.ts";

const usageRoute: AccountRoute<undefined, UsageReport> = {
  operation: "getUsage",
  method: "get",
  path: "/v1/usage",
  summary: "Show usage by day, key and scorer",
  description: "With `format=csv` the rows are CSV, in which no name can act as a formula.",
  access: "account",
  query: usageQuerySchema,
  answer: usageReportSchema,
  errors: ["invalid_request", "limit_exceeded"],
  async inAccount(_, { env, account, inUrl }) {
    const query = validate(usageQuerySchema, inUrl);
    const report = await usageReport(env.DB, account, query);
    if (query.format !== "csv") return report;
    const headers = {
      "content-type": "text/csv; charset=utf-8",
      "content-disposition": `attachment; filename="usage-${report.from}-${report.to}.csv"`,
    };
    return new Response(usageCsv(report, query.by), { headers });
  },
};

export const USAGE_ROUTES: Route[] = [usageRoute, forNamedAccount(usageRoute)];
