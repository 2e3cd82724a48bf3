"""SQLite: history, alarms, samples, the audit record and saved state."""
