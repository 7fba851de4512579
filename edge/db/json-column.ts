import { text } from "drizzle-orm/sqlite-core";

export const json = <Value>() => text({ mode: "json" }).$type<Value>();
