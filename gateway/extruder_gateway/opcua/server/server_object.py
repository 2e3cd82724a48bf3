"""What the standard Server object tells clients about us and our limits."""

from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version

from asyncua import Server, ua

from extruder_gateway.opcua.certificates import APPLICATION_NAME as PRODUCT
from extruder_gateway.opcua.server import limits
from extruder_gateway.opcua.server.codes import NAMESPACE_URI, Id, Type, standard_id

_CAPABILITIES = {
    "MaxSessions": limits.CONNECTIONS,
    "MaxSubscriptions": limits.SUBSCRIPTIONS,
    "MaxSubscriptionsPerSession": limits.SUBSCRIPTIONS_PER_SESSION,
    "MaxMonitoredItems": limits.ITEMS,
    "MaxMonitoredItemsPerSubscription": limits.ITEMS_PER_SESSION,
    "MaxMonitoredItemsQueueSize": limits.QUEUED_VALUES,
    "OperationLimits_MaxNodesPerRead": limits.NODES_PER_CALL,
    "OperationLimits_MaxNodesPerBrowse": limits.NODES_PER_CALL,
    "OperationLimits_MaxNodesPerTranslateBrowsePathsToNodeIds": limits.NODES_PER_CALL,
    "OperationLimits_MaxMonitoredItemsPerCall": limits.NODES_PER_CALL,
    "OperationLimits_MaxNodesPerWrite": limits.WRITES_PER_CALL,
    "OperationLimits_MaxNodesPerMethodCall": limits.METHODS_PER_CALL,
    "OperationLimits_MaxNodesPerHistoryReadData": limits.HISTORY_NODES_PER_CALL,
}


async def describe_server(server: Server, application_uri: str) -> None:
    started = datetime.now(UTC)
    server.set_server_name(PRODUCT)
    server.product_uri = NAMESPACE_URI
    server.application_type = ua.ApplicationType.Server
    await server.set_application_uri(application_uri)
    await server.register_namespace(NAMESPACE_URI)
    await server.set_build_info(NAMESPACE_URI, PRODUCT, PRODUCT, version(PRODUCT), "", started)

    values = {
        getattr(Id, f"Server_ServerCapabilities_{name}"): ua.Variant(limit, Type.UInt32)
        for name, limit in _CAPABILITIES.items()
    } | {
        Id.Server_ServerCapabilities_MinSupportedSampleRate: ua.Variant(0.0),
        Id.HistoryServerCapabilities_AccessHistoryDataCapability: ua.Variant(True),
        Id.HistoryServerCapabilities_MaxReturnDataValues: ua.Variant(
            limits.HISTORY_VALUES_PER_NODE, Type.UInt32
        ),
        Id.Server_ServerStatus_State: ua.Variant(ua.ServerState.Running, Type.Int32),
        Id.Server_ServerStatus_StartTime: ua.Variant(started),
    }
    for node, value in values.items():
        await server.get_node(node).write_value(value)

    # The time is told when asked for, which spares a task that would tick.
    status = await server.get_node(Id.Server_ServerStatus).read_value()
    status = replace(status, State=ua.ServerState.Running, StartTime=started)

    def status_now(*_: object) -> ua.DataValue:
        now = ua.DateTime.now(UTC)
        return ua.DataValue(ua.Variant(replace(status, CurrentTime=now)), SourceTimestamp=now)

    def time_now(*_: object) -> ua.DataValue:
        now = ua.DateTime.now(UTC)
        return ua.DataValue(ua.Variant(now, Type.DateTime), SourceTimestamp=now)

    server.set_attribute_value_callback(standard_id(Id.Server_ServerStatus), status_now)
    server.set_attribute_value_callback(standard_id(Id.Server_ServerStatus_CurrentTime), time_now)
