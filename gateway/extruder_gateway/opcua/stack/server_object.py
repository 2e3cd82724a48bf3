"""What the standard Server object tells clients about us and our limits."""

from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version

from asyncua import Server, ua
from asyncua.server.browse_continuation import MAX_CONTINUATION_POINTS

from extruder_gateway.opcua.stack import limits
from extruder_gateway.opcua.stack.codes import Id, Type, standard_id

_CAPABILITIES = {
    "MaxSessions": limits.CONNECTIONS,
    "MaxSubscriptions": limits.SUBSCRIPTIONS,
    "MaxSubscriptionsPerSession": limits.SUBSCRIPTIONS_PER_SESSION,
    "MaxMonitoredItems": limits.ITEMS,
    "MaxMonitoredItemsPerSubscription": limits.ITEMS_PER_SESSION,
    "MaxMonitoredItemsQueueSize": limits.QUEUED_VALUES,
    "MaxSelectClauseParameters": limits.FILTER_TERMS,
    "MaxWhereClauseParameters": limits.FILTER_TERMS,
    "OperationLimits_MaxNodesPerRead": limits.NODES_PER_CALL,
    "OperationLimits_MaxNodesPerBrowse": limits.NODES_PER_CALL,
    "OperationLimits_MaxNodesPerTranslateBrowsePathsToNodeIds": limits.NODES_PER_CALL,
    "OperationLimits_MaxMonitoredItemsPerCall": limits.NODES_PER_CALL,
    "OperationLimits_MaxNodesPerWrite": limits.WRITES_PER_CALL,
    "OperationLimits_MaxNodesPerMethodCall": limits.METHODS_PER_CALL,
    "OperationLimits_MaxNodesPerHistoryReadData": limits.HISTORY_NODES_PER_CALL,
}
# Zero is no limit: a continuation point of history costs us nothing, and there is no Query.
_CONTINUATION_POINTS = {"Browse": MAX_CONTINUATION_POINTS, "Query": 0, "History": 0}
_FACETS = ("Core2017Facet", "EmbeddedDataChangeSubscription", "Methods")
_NOT_IN_HISTORY = (
    "AccessHistoryEvents InsertData ReplaceData UpdateData DeleteRaw DeleteAtTime InsertEvent "
    "ReplaceEvent UpdateEvent DeleteEvent InsertAnnotation"
)


def _ids(prefix: str, names: str) -> set[ua.NodeId]:
    return {standard_id(getattr(Id, prefix + name)) for name in names.split()}


# The optional nodes of the standard's set that nothing here stands behind.
NOT_OFFERED = (
    _ids("Server_", "UrisVersion EstimatedReturnTime LocalTime Namespaces SetSubscriptionDurable")
    | _ids("Server_", "RequestServerStateChange ServerRedundancy_RedundantServerArray")
    | _ids("Server_ServerDiagnostics_", "SamplingIntervalDiagnosticsArray")
    | _ids("Server_ServerCapabilities_", "MaxArrayLength MaxStringLength MaxByteStringLength")
    | _ids("Server_ServerCapabilities_", "RoleSet ConformanceUnits")
    | _ids("", "Aliases Locations Dictionaries Quantities Resources PublishSubscribe ServerLog")
    | _ids("", "ServerConfiguration DefaultHAConfiguration DefaultHEConfiguration")
)
# These must exist, and cannot be read while diagnostics are off (OPC 10000-5, 6.3.3).
DIAGNOSTICS = {
    standard_id(number)
    for number, name in ua.ObjectIdNames.items()
    if name.startswith("Server_ServerDiagnostics_")
} - _ids("Server_ServerDiagnostics_", "EnabledFlag SessionsDiagnosticsSummary")


async def describe_server(
    server: Server, product: str, namespace_uri: str, application_uri: str
) -> None:
    """`product` is the name of an installed package, whose version is shown."""
    started = datetime.now(UTC)
    server.set_server_name(product)
    server.product_uri = namespace_uri
    server.application_type = ua.ApplicationType.Server
    await server.set_application_uri(application_uri)
    await server.register_namespace(namespace_uri)
    await server.set_build_info(namespace_uri, product, product, version(product), "", started)

    for node, value in _properties().items():
        await server.get_node(getattr(Id, node)).write_value(value)


def _properties() -> dict[str, ua.Variant]:
    profiles = [f"http://opcfoundation.org/UA-Profile/Server/{facet}" for facet in _FACETS]
    capabilities = {
        **{name: ua.Variant(limit, Type.UInt32) for name, limit in _CAPABILITIES.items()},
        **{
            f"Max{service}ContinuationPoints": ua.Variant(limit, Type.UInt16)
            for service, limit in _CONTINUATION_POINTS.items()
        },
        "MinSupportedSampleRate": ua.Variant(0.0),
        "ServerProfileArray": ua.Variant(profiles, Type.String),
        "LocaleIdArray": ua.Variant(["en"], Type.String),
        "SoftwareCertificates": ua.Variant([], Type.ExtensionObject, is_array=True),
    }
    history = {
        **{f"{name}Capability": ua.Variant(False) for name in _NOT_IN_HISTORY.split()},
        "AccessHistoryDataCapability": ua.Variant(True),
        "MaxReturnDataValues": ua.Variant(limits.HISTORY_VALUES_PER_NODE, Type.UInt32),
        "MaxReturnEventValues": ua.Variant(0, Type.UInt32),
        "ServerTimestampSupported": ua.Variant(True),
    }
    return {
        **{f"Server_ServerCapabilities_{name}": value for name, value in capabilities.items()},
        **{f"HistoryServerCapabilities_{name}": value for name, value in history.items()},
        "Server_Auditing": ua.Variant(False),
        "Server_ServerStatus_SecondsTillShutdown": ua.Variant(0, Type.UInt32),
        "Server_ServerStatus_ShutdownReason": ua.Variant(ua.LocalizedText("")),
        "Server_ServerDiagnostics_EnabledFlag": ua.Variant(False),
        "Server_ServerRedundancy_RedundancySupport": ua.Variant(0, Type.Int32),
    }


async def tell_the_time(server: Server) -> None:
    """When asked, which spares a task that would tick. Starting the server would undo this."""
    status = await server.get_node(Id.Server_ServerStatus).read_value()

    def status_now(*_: object) -> ua.DataValue:
        now = ua.DateTime.now(UTC)
        return ua.DataValue(ua.Variant(replace(status, CurrentTime=now)), SourceTimestamp=now)

    def time_now(*_: object) -> ua.DataValue:
        now = ua.DateTime.now(UTC)
        return ua.DataValue(ua.Variant(now, Type.DateTime), SourceTimestamp=now)

    server.set_attribute_value_callback(standard_id(Id.Server_ServerStatus), status_now)
    server.set_attribute_value_callback(standard_id(Id.Server_ServerStatus_CurrentTime), time_now)
