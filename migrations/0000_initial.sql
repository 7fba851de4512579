CREATE TABLE `accounts` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `api_keys` (
	`key_sha256` text PRIMARY KEY NOT NULL,
	`account_id` text NOT NULL,
	FOREIGN KEY (`account_id`) REFERENCES `accounts`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE TABLE `models` (
	`name` text PRIMARY KEY NOT NULL,
	`revision` text,
	`digest` text NOT NULL,
	`architecture` text NOT NULL,
	`max_tokens` integer NOT NULL,
	`labels` text NOT NULL,
	`pulled_at` text NOT NULL
);
