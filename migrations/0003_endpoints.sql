CREATE TABLE `endpoints` (
	`account_id` text NOT NULL,
	`name` text NOT NULL,
	`url` text NOT NULL,
	`sealed_secret` text,
	`model` text,
	`max_concurrency` integer NOT NULL,
	`timeout_ms` integer NOT NULL,
	`retries` integer NOT NULL,
	`updated_at` text NOT NULL,
	PRIMARY KEY(`account_id`, `name`)
);
