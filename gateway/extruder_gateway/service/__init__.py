"""The daemon: schedule, reload, logs and systemd."""
