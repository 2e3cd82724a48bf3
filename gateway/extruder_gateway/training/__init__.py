"""Cleaning logs, scoring through the real cycle, and reports."""
