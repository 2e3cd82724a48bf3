"""All that a server adds to OPC UA's standard nodes: objects, their tags and their events."""

from asyncua import ua

from extruder_gateway.opcua.stack.codes import Attribute, Codes, our_name, status_code
from extruder_gateway.opcua.stack.events import Events
from extruder_gateway.opcua.stack.nodes import Node, Variable
from extruder_gateway.opcua.stack.tags import ServedTag, ServedTags


def bad_value(status: int) -> ua.DataValue:
    return ua.DataValue(StatusCode=status_code(status))


class Namespace:
    def __init__(self) -> None:
        self.objects: dict[str, Node] = {}
        """Those under the standard Objects folder, by their names, which hold no dot."""
        self.tags = ServedTags()
        self.events = Events()

    def tag(self, node_id: ua.NodeId) -> ServedTag | None:
        return self.tags.served.get(our_name(node_id))

    def find(self, node_id: ua.NodeId) -> Node | None:
        name, dot, path = our_name(node_id).partition(".")
        top = self.objects.get(name)
        return top.find(path) if top and dot else top

    def read(self, node_id: ua.NodeId, attribute: int) -> ua.DataValue:
        if attribute == Attribute.Value and (tag := self.tag(node_id)):
            return tag.read()
        node = self.find(node_id)
        if node is None:
            return bad_value(Codes.BadNodeIdUnknown)
        if attribute == Attribute.Value and isinstance(node, Variable):
            return node.read()
        value = node.attribute(attribute)
        return ua.DataValue(value) if value else bad_value(Codes.BadAttributeIdInvalid)
