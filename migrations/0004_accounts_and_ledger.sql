CREATE TABLE `kept_answers` (
	`id` text PRIMARY KEY NOT NULL,
	`account_id` text NOT NULL,
	`request_hash` text NOT NULL,
	`body` text,
	`blob` text,
	`expires_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `kept_answers_expiry` ON `kept_answers` (`account_id`,`expires_at`);--> statement-breakpoint
CREATE TABLE `ledger` (
	`account_id` text NOT NULL,
	`sequence` integer NOT NULL,
	`kind` text NOT NULL,
	`amount_micros` integer NOT NULL,
	`balance_micros` integer NOT NULL,
	`created_at` text NOT NULL,
	`request_id` text NOT NULL,
	`reference` text,
	`note` text,
	`key_id` text,
	`scorer` text,
	`completions` integer NOT NULL,
	`input_tokens` integer NOT NULL,
	`cached_tokens` integer NOT NULL,
	`checks` integer NOT NULL,
	`sandbox_ms` integer NOT NULL,
	`endpoint_calls` integer NOT NULL,
	PRIMARY KEY(`account_id`, `sequence`),
	CONSTRAINT "never_below_zero" CHECK(balance_micros >= 0)
);
--> statement-breakpoint
CREATE UNIQUE INDEX `ledger_reference` ON `ledger` (`account_id`,`reference`) WHERE reference IS NOT NULL;--> statement-breakpoint
CREATE TABLE `offers` (
	`name` text PRIMARY KEY NOT NULL,
	`model` text NOT NULL,
	`input_tokens` integer,
	`cached_tokens` integer
);
--> statement-breakpoint
CREATE TABLE `prices` (
	`item` text PRIMARY KEY NOT NULL,
	`micros_per_million` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `usage_days` (
	`account_id` text NOT NULL,
	`day` text NOT NULL,
	`key_id` text NOT NULL,
	`scorer` text NOT NULL,
	`requests` integer NOT NULL,
	`completions` integer NOT NULL,
	`input_tokens` integer NOT NULL,
	`cached_tokens` integer NOT NULL,
	`checks` integer NOT NULL,
	`sandbox_ms` integer NOT NULL,
	`endpoint_calls` integer NOT NULL,
	`cost_micros` integer NOT NULL,
	PRIMARY KEY(`account_id`, `day`, `key_id`, `scorer`)
);
--> statement-breakpoint
-- No earlier version could make an account or a key, so these two tables are empty.
DROP TABLE `api_keys`;--> statement-breakpoint
DROP TABLE `accounts`;--> statement-breakpoint
CREATE TABLE `accounts` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`suspended` integer NOT NULL,
	`requests_per_minute` integer NOT NULL,
	`max_concurrency` integer NOT NULL,
	`queue_timeout_ms` integer NOT NULL,
	`created_at` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `api_keys` (
	`id` text PRIMARY KEY NOT NULL,
	`key_sha256` text NOT NULL,
	`account_id` text NOT NULL,
	`name` text NOT NULL,
	`ending` text NOT NULL,
	`scope` text NOT NULL,
	`cap_micros` integer,
	`spent_micros` integer NOT NULL,
	`created_at` text NOT NULL,
	`expires_at` text,
	`revoked_at` text,
	FOREIGN KEY (`account_id`) REFERENCES `accounts`(`id`) ON UPDATE no action ON DELETE no action,
	CONSTRAINT "within_cap" CHECK(cap_micros IS NULL OR spent_micros <= cap_micros)
);
--> statement-breakpoint
CREATE UNIQUE INDEX `api_keys_key_sha256_unique` ON `api_keys` (`key_sha256`);--> statement-breakpoint
CREATE INDEX `api_keys_account` ON `api_keys` (`account_id`);
