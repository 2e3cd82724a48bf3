"""Tells people of alarms by mail, webhook or chat."""
