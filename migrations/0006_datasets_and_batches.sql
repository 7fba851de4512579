CREATE TABLE `batches` (
	`sequence` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`account_id` text NOT NULL,
	`error` text,
	`warnings` text DEFAULT '[]' NOT NULL,
	`due_at` integer,
	`created_at` text NOT NULL,
	`dataset_id` text NOT NULL,
	`key_id` text NOT NULL,
	`status` text NOT NULL,
	`scorer` text NOT NULL,
	`pins` text NOT NULL,
	`group_by` text,
	`advantage` text,
	`max_cost_micros` integer,
	`output` text,
	`webhook` text,
	`notice` text,
	`groups` text,
	`copied_bytes` integer DEFAULT 0 NOT NULL,
	`rows` integer NOT NULL,
	`rows_done` integer DEFAULT 0 NOT NULL,
	`scored` integer DEFAULT 0 NOT NULL,
	`failed` integer DEFAULT 0 NOT NULL,
	`cost_micros` integer DEFAULT 0 NOT NULL,
	`paced_at` integer,
	`paced_rows` integer DEFAULT 0 NOT NULL,
	`summary` text,
	`spread` text,
	`ended_at` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `batches_id_unique` ON `batches` (`id`);--> statement-breakpoint
CREATE INDEX `batches_account` ON `batches` (`account_id`);--> statement-breakpoint
CREATE INDEX `batches_due` ON `batches` (`account_id`,`due_at`);--> statement-breakpoint
CREATE INDEX `batches_dataset` ON `batches` (`dataset_id`);--> statement-breakpoint
CREATE TABLE `buckets` (
	`account_id` text NOT NULL,
	`name` text NOT NULL,
	`endpoint` text,
	`region` text NOT NULL,
	`access_key_id` text NOT NULL,
	`sealed_secret` text NOT NULL,
	`updated_at` text NOT NULL,
	PRIMARY KEY(`account_id`, `name`)
);
--> statement-breakpoint
CREATE TABLE `dataset_files` (
	`sequence` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`dataset_id` text NOT NULL,
	`name` text NOT NULL,
	`blob` text NOT NULL,
	`bytes` integer NOT NULL,
	`part_bytes` integer NOT NULL,
	`rows` integer DEFAULT 0 NOT NULL,
	`bad_rows` integer DEFAULT 0 NOT NULL,
	`completions` integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `dataset_files_blob_unique` ON `dataset_files` (`blob`);--> statement-breakpoint
CREATE INDEX `dataset_files_dataset` ON `dataset_files` (`dataset_id`);--> statement-breakpoint
CREATE TABLE `datasets` (
	`sequence` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`account_id` text NOT NULL,
	`error` text,
	`warnings` text DEFAULT '[]' NOT NULL,
	`due_at` integer,
	`created_at` text NOT NULL,
	`name` text NOT NULL,
	`status` text NOT NULL,
	`source` text,
	`given_mapping` text,
	`mapping` text,
	`problems` text DEFAULT '[]' NOT NULL,
	`files` integer DEFAULT 0 NOT NULL,
	`bytes` integer DEFAULT 0 NOT NULL,
	`rows` integer DEFAULT 0 NOT NULL,
	`bad_rows` integer DEFAULT 0 NOT NULL,
	`completions` integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `datasets_id_unique` ON `datasets` (`id`);--> statement-breakpoint
CREATE INDEX `datasets_account` ON `datasets` (`account_id`);--> statement-breakpoint
CREATE INDEX `datasets_due` ON `datasets` (`account_id`,`due_at`);--> statement-breakpoint
CREATE TABLE `shards` (
	`batch_id` text NOT NULL,
	`number` integer NOT NULL,
	`first_row` integer NOT NULL,
	`last_row` integer NOT NULL,
	`rows` integer NOT NULL,
	`bytes` integer NOT NULL,
	`is_pending` integer DEFAULT true NOT NULL,
	`round` integer DEFAULT 0 NOT NULL,
	`results` text,
	`scored` integer DEFAULT 0 NOT NULL,
	`failed` integer DEFAULT 0 NOT NULL,
	`cost_micros` integer DEFAULT 0 NOT NULL,
	PRIMARY KEY(`batch_id`, `number`)
);
--> statement-breakpoint
CREATE INDEX `shards_pending` ON `shards` (`batch_id`,`number`) WHERE is_pending;