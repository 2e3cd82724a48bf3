"""The questions that we may ask of a PLC, in batches of a size that it accepts."""

import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from asyncua import ua

from extruder_gateway.opcua.plc.decoding import Sample, decode, decode_read
from extruder_gateway.opcua.plc.failures import PlcError, explained
from extruder_gateway.opcua.plc.timing import Timing
from extruder_gateway.opcua.stack.overrides.client import PlcClient, exchange

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# Nothing else is ever sent, so no mistake of ours can write to a PLC or call its methods.
ALLOWED_REQUESTS = (
    ua.ReadRequest,
    ua.PublishRequest,
    ua.BrowseRequest,
    ua.BrowseNextRequest,
    ua.TranslateBrowsePathsToNodeIdsRequest,
    ua.CreateSubscriptionRequest,
    ua.DeleteSubscriptionsRequest,
    ua.CreateMonitoredItemsRequest,
    ua.DeleteMonitoredItemsRequest,
)
# Encoding this many holds the event loop for about 20 ms.
_BATCH = 500
_TOO_MUCH = {
    ua.StatusCodes.BadTooManyOperations,
    ua.StatusCodes.BadRequestTooLarge,
    ua.StatusCodes.BadResponseTooLarge,
    ua.StatusCodes.BadEncodingLimitsExceeded,
}
_STATED_LIMITS = {
    service: getattr(ua.ObjectIds, f"Server_ServerCapabilities_OperationLimits_{limit}")
    for service, limit in (
        (ua.ReadRequest, "MaxNodesPerRead"),
        (ua.BrowseRequest, "MaxNodesPerBrowse"),
        (ua.TranslateBrowsePathsToNodeIdsRequest, "MaxNodesPerTranslateBrowsePathsToNodeIds"),
        (ua.CreateMonitoredItemsRequest, "MaxMonitoredItemsPerCall"),
    )
}
# A server in front of slow devices may answer from its cache, so that none of them holds up a read.
_MAX_AGE_MS = 1000.0
# OPC 10000-4 asks for a new channel token after this share of its life.
_RENEW_AFTER = 0.75


def standard_node(identifier: int) -> ua.NodeId:
    return ua.NodeId(ua.Int32(identifier))


class Session:
    def __init__(self, client: PlcClient, security: str, timing: Timing) -> None:
        self.security = security
        self._client = client
        self._timing = timing
        self._batch_sizes: dict[type, int] = {}

    @property
    def certificate(self) -> bytes | None:
        """The PLC's, unless the session is unsecured. A PLC may show one even then."""
        policy = self._client.security_policy
        return None if policy.Mode == ua.MessageSecurityMode.None_ else policy.peer_certificate

    async def learn_limits(self) -> None:
        limits = [standard_node(limit) for limit in _STATED_LIMITS.values()]
        stated = await self.read(limits, prompt=True)
        for service, (limit, _) in zip(_STATED_LIMITS, stated, strict=True):
            if isinstance(limit, int) and limit > 0:
                self._batch_sizes[service] = min(limit, self._batch_sizes.get(service, _BATCH))

    async def read(
        self,
        nodes: Sequence[ua.NodeId],
        attribute: ua.AttributeIds = ua.AttributeIds.Value,
        *,
        cached: bool = True,
        prompt: bool = False,
    ) -> list[Sample]:
        """`prompt` is for the server's own nodes, which wait for no device."""

        async def ask(batch: Sequence[ua.NodeId]) -> list[Sample]:
            wanted = [ua.ReadValueId(node, attribute) for node in batch]
            max_age_ms = _MAX_AGE_MS if cached else 0.0
            parameters = ua.ReadParameters(max_age_ms, ua.TimestampsToReturn.Neither, wanted)
            data = await self.send(ua.ReadRequest(Parameters=parameters), prompt)
            with explained():
                return decode_read(data)

        return await self.in_batches(ua.ReadRequest, nodes, ask)

    async def in_batches(
        self,
        service: type,
        items: Sequence[Item],
        ask: Callable[[Sequence[Item]], Awaitable[list[Answer]]],
    ) -> list[Answer]:
        """Batches are halved for a PLC whose real limit is lower than the one it states."""
        answers: list[Answer] = []
        while len(answers) < len(items):
            batch = items[len(answers) : len(answers) + self._batch_sizes.get(service, _BATCH)]
            await self._renew_channel()
            try:
                answered = await ask(batch)
            except PlcError as error:
                if error.status not in _TOO_MUCH or len(batch) == 1:
                    raise
                self._batch_sizes[service] = len(batch) // 2
                continue
            if len(answered or ()) != len(batch):
                raise PlcError("it leaves part of a request unanswered")
            answers += answered
        return answers

    async def ask(self, request: Any, kind: type[Answer]) -> Answer:
        data = await self.send(request)
        with explained():
            return decode(kind, data)

    async def send(self, request: Any, prompt: bool = False) -> bytes:
        if not isinstance(request, ALLOWED_REQUESTS):
            raise TypeError(f"We never send a PLC a {type(request).__name__}.")
        # The PLC holds a publish request until it has something to say.
        if isinstance(request, ua.PublishRequest):
            timeout_s = 0.0
        else:
            timeout_s = self._timing.give_up_s if prompt else self._timing.slow_answer_s
        with explained():
            return await exchange(self._client, request, timeout_s)

    async def _renew_channel(self) -> None:
        lifetime_s = self._client.secure_channel_timeout / 1000
        if time.monotonic() - self._client.token_asked_s > _RENEW_AFTER * lifetime_s:
            with explained():
                await self._client.open_secure_channel(renew=True)
            self._client.uaclient.revolve_security_token()
