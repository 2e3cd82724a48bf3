"""What clients may ask for. Each bound lies above real use with 15,000 tags."""

# Each is an open file, of which the systemd unit allows 4,096.
CONNECTIONS = 600
MESSAGE_BYTES = 4 * 2**20
# Two standard nodes hold a type dictionary of 300 kB, which a request could name 20,000 times.
READ_BYTES = 16 * 2**20
WATCHED_VALUE_BYTES = 4096
UNSENT_BYTES = 16 * 2**20
# The silence that a session gets if it asks for none, and the most that it can ask for.
SESSION_TIMEOUT_S = 60.0
LONGEST_SESSION_TIMEOUT_S = 3600.0
# How long a client is served whose machine no longer answers, whatever its session's timeout.
VANISHED_S = 60
LOGIN_TIMEOUT_S = 30.0

NODES_PER_CALL = 20_000
REFERENCES_PER_CALL = 50_000
PATH_STEPS = 32
METHODS_PER_CALL = 100
WRITES_PER_CALL = 100
TEXT_LENGTH = 256

SUBSCRIPTIONS_PER_SESSION = 250
SUBSCRIPTIONS = 5_000
ITEMS_PER_SESSION = 50_000
ITEMS = 200_000
FASTEST_PUBLISHING_S = 0.05
# How long a subscription outlives its client's last request for news.
LONGEST_LIFETIME_S = 120.0
NOTIFICATIONS_PER_MESSAGE = 20_000
UNACKNOWLEDGED_MESSAGES = 20
# Tags change once a cycle, so a shorter sampling interval holds nothing back.
CYCLE_S = 1.0
SLOWEST_SAMPLING_S = 3600.0
# This outlasts the longest publishing interval.
QUEUED_VALUES = 100

EVENT_ITEMS_PER_SESSION = 500
EVENT_ITEMS = 2_000
# A refresh of every alarm of every line fits.
QUEUED_EVENTS = 10_000
FILTER_TERMS = 1_000

HISTORY_NODES_PER_CALL = 1_000
HISTORY_VALUES_PER_NODE = 10_000
HISTORY_VALUES_PER_CALL = 50_000
