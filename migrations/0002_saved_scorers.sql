CREATE TABLE `scorers` (
	`account_id` text NOT NULL,
	`name` text NOT NULL,
	`version` integer NOT NULL,
	`scorer` text NOT NULL,
	`created_at` text NOT NULL,
	PRIMARY KEY(`account_id`, `name`, `version`)
);
--> statement-breakpoint
CREATE TABLE `tokenizers` (
	`name` text PRIMARY KEY NOT NULL,
	`revision` text,
	`digest` text NOT NULL
);
