CREATE TRIGGER dataset_file_is_summed AFTER INSERT ON dataset_files
BEGIN
  UPDATE datasets SET
    files = files + 1,
    bytes = bytes + NEW.bytes,
    rows = rows + NEW.rows,
    bad_rows = bad_rows + NEW.bad_rows,
    completions = completions + NEW.completions
  WHERE id = NEW.dataset_id;
END;
--> statement-breakpoint
CREATE TRIGGER shard_is_summed AFTER UPDATE ON shards
BEGIN
  UPDATE batches SET
    rows_done = rows_done + NEW.rows * (OLD.is_pending - NEW.is_pending),
    scored = scored + NEW.scored - OLD.scored,
    failed = failed + NEW.failed - OLD.failed,
    cost_micros = cost_micros + NEW.cost_micros - OLD.cost_micros
  WHERE id = NEW.batch_id;
END;
