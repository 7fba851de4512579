ALTER TABLE `models` ADD `format` text DEFAULT 'classifier' NOT NULL;--> statement-breakpoint
ALTER TABLE `models` ADD `description` text;