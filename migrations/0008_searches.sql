CREATE TABLE `search_prompts` (
	`search_id` text NOT NULL,
	`number` integer NOT NULL,
	`step` integer NOT NULL,
	`outcome` text NOT NULL,
	`pair` text,
	`history` text,
	`changed_at` integer NOT NULL,
	PRIMARY KEY(`search_id`, `number`)
);
--> statement-breakpoint
CREATE INDEX `search_prompts_pair` ON `search_prompts` (`pair`,`changed_at`);--> statement-breakpoint
CREATE TABLE `search_steps` (
	`search_id` text NOT NULL,
	`number` integer NOT NULL,
	`events` integer NOT NULL,
	`drawn` integer NOT NULL,
	`verified` integer NOT NULL,
	`seconds` real NOT NULL,
	`body` text NOT NULL,
	PRIMARY KEY(`search_id`, `number`)
);
--> statement-breakpoint
CREATE INDEX `search_steps_events` ON `search_steps` (`search_id`,`events`);--> statement-breakpoint
CREATE TABLE `searches` (
	`sequence` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`account_id` text NOT NULL,
	`key_id` text NOT NULL,
	`status` text NOT NULL,
	`error` text,
	`budget_reached` text,
	`needs` text,
	`settings` text NOT NULL,
	`standing` text NOT NULL,
	`steps` integer DEFAULT 0 NOT NULL,
	`bytes` integer DEFAULT 0 NOT NULL,
	`workload` text NOT NULL,
	`due_at` integer,
	`created_at` text NOT NULL,
	`ended_at` text,
	`pins` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `searches_id_unique` ON `searches` (`id`);--> statement-breakpoint
CREATE INDEX `searches_account` ON `searches` (`account_id`);--> statement-breakpoint
CREATE INDEX `searches_due` ON `searches` (`account_id`,`due_at`);--> statement-breakpoint
CREATE INDEX `searches_workload` ON `searches` (`account_id`,`workload`);