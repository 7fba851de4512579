INSERT INTO accounts VALUES ('operator', 'operator', 0, 120000, 1024, 120000, strftime('%Y-%m-%dT%H:%M:%fZ'));
--> statement-breakpoint
CREATE TRIGGER ledger_is_never_changed BEFORE UPDATE ON ledger
BEGIN
  SELECT RAISE(ABORT, 'the ledger is append-only');
END;
--> statement-breakpoint
CREATE TRIGGER ledger_is_never_shortened BEFORE DELETE ON ledger
BEGIN
  SELECT RAISE(ABORT, 'the ledger is append-only');
END;
--> statement-breakpoint
CREATE TRIGGER ledger_entry_follows BEFORE INSERT ON ledger
WHEN NEW.balance_micros - NEW.amount_micros IS NOT iif(NEW.sequence = 1, 0, (
  SELECT balance_micros FROM ledger WHERE account_id = NEW.account_id AND sequence = NEW.sequence - 1
))
BEGIN
  SELECT RAISE(ABORT, 'the entry does not follow from the one before');
END;
--> statement-breakpoint
CREATE TRIGGER ledger_charge_is_summed AFTER INSERT ON ledger
WHEN NEW.kind = 'charge'
BEGIN
  UPDATE api_keys SET spent_micros = spent_micros - NEW.amount_micros WHERE id = NEW.key_id;
  INSERT INTO usage_days (
    account_id, day, key_id, scorer, requests, completions,
    input_tokens, cached_tokens, checks, sandbox_ms, endpoint_calls, cost_micros
  ) VALUES (
    NEW.account_id, substr(NEW.created_at, 1, 10), NEW.key_id, NEW.scorer, 1, NEW.completions,
    NEW.input_tokens, NEW.cached_tokens, NEW.checks, NEW.sandbox_ms, NEW.endpoint_calls, -NEW.amount_micros
  ) ON CONFLICT DO UPDATE SET
    requests = requests + 1,
    completions = completions + excluded.completions,
    input_tokens = input_tokens + excluded.input_tokens,
    cached_tokens = cached_tokens + excluded.cached_tokens,
    checks = checks + excluded.checks,
    sandbox_ms = sandbox_ms + excluded.sandbox_ms,
    endpoint_calls = endpoint_calls + excluded.endpoint_calls,
    cost_micros = cost_micros + excluded.cost_micros;
END;
