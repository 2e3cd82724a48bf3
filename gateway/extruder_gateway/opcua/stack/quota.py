"""Counts of what clients hold, against each session's limit and the whole server's."""

from dataclasses import dataclass

from extruder_gateway.opcua.stack import limits
from extruder_gateway.opcua.stack.codes import Codes, fault


@dataclass(slots=True)
class Quota:
    limit: int
    refusal: int
    within: "Quota | None" = None
    used: int = 0

    def take(self) -> None:
        if self.used >= self.limit:
            raise fault(self.refusal)
        if self.within:
            self.within.take()
        self.used += 1

    def give_back(self) -> None:
        self.used -= 1
        if self.within:
            self.within.give_back()


@dataclass(frozen=True, slots=True)
class Quotas:
    subscriptions: Quota
    values: Quota
    events: Quota

    def for_a_session(self) -> "Quotas":
        def share(whole: Quota, limit: int) -> Quota:
            return Quota(limit, whole.refusal, whole)

        return Quotas(
            share(self.subscriptions, limits.SUBSCRIPTIONS_PER_SESSION),
            share(self.values, limits.ITEMS_PER_SESSION),
            share(self.events, limits.EVENT_ITEMS_PER_SESSION),
        )


def server_quotas() -> Quotas:
    return Quotas(
        Quota(limits.SUBSCRIPTIONS, Codes.BadTooManySubscriptions),
        Quota(limits.ITEMS, Codes.BadTooManyMonitoredItems),
        Quota(limits.EVENT_ITEMS, Codes.BadTooManyMonitoredItems),
    )
