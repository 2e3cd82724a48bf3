"""One cycle: validate, estimate, decide, alarm. No I/O and no clock."""
