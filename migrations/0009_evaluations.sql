ALTER TABLE `batches` ADD `task` text;--> statement-breakpoint
ALTER TABLE `batches` ADD `measured` text;--> statement-breakpoint
ALTER TABLE `shards` ADD `pass` integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE `shards` ADD `elapsed_ms` integer DEFAULT 0 NOT NULL;