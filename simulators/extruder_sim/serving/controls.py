"""Lets any OPC UA client drive the simulation, by a method or by writing a tag."""

from collections.abc import Callable
from functools import partial
from typing import Any

from asyncua import Node, ua
from asyncua.common.callback import CallbackType, ServerItemCallback
from pydantic import ValidationError

from extruder_sim.scenario import Event, EventKind, Fault, FaultKind, SetPoints
from extruder_sim.serving.server import TagServer, Values
from extruder_sim.simulation import RefusedError, Simulation

_SET_POINTS = {
    "screw_speed": "ScrewSpeed",
    "line_speed": "LineSpeed",
    "mandrel_turns": "MandrelTurns",
}
_OPTIONS = "Options may follow, as in: size=0.5 ramp_s=60 duration_s=300"
_FAULT_HELP = f"One of {', '.join(FaultKind)}. {_OPTIONS}"
_EVENT_HELP = f"One of {', '.join(EventKind)}. {_OPTIONS} material=PP-stiff"


class Controls:
    def __init__(self, simulation: Simulation, tags: TagServer) -> None:
        self._simulation = simulation
        self._tags = tags
        self._set_points = {
            name: label for name, label in _SET_POINTS.items() if name in simulation.profile.spans
        }
        self._on_write: dict[ua.NodeId, Callable[[Any], None]] = {}
        self._refusal = ""

    def values(self) -> Values:
        set_points, faults = self._simulation.set_points, self._simulation.faults
        return {
            **{
                f"Control.{label}": getattr(set_points, name)
                for name, label in self._set_points.items()
            },
            **{
                f"Control.Fault.{signal}": " ".join(f.kind for f in faults if f.signal == signal)
                for signal in self._simulation.profile.spans
            },
            "Control.Event": " ".join(event.kind for event in self._simulation.events),
            "Control.Refusal": self._refusal,
        }

    async def build(self) -> None:
        folder = await self._tags.add_folder("Control")
        for name, label in self._set_points.items():
            action = partial(self._set, name)
            await self._add_tag(folder, label, f"Set point of {name}", 0.0, action)
            await self._add_method(folder, f"Set{label}", action, ua.VariantType.Double, Value=name)
        for signal in self._simulation.profile.spans:
            action = partial(self._write_fault, signal)
            await self._add_tag(
                folder, f"Fault.{signal}", f"Empty clears. {_FAULT_HELP}", "", action
            )
        await self._add_tag(folder, "Event", f"Empty clears. {_EVENT_HELP}", "", self._write_event)
        await self._tags.add_tag(folder, "Control.Refusal", "Why the last request was refused", "")

        text, signals = ua.VariantType.String, ", ".join(self._simulation.profile.spans)
        add = partial(self._add_method, folder)
        await add("InjectFault", self._inject_fault, text, Signal=signals, Fault=_FAULT_HELP)
        await add("ClearFault", self._clear_fault, text, Signal=f"Empty for all, or {signals}")
        await add("InjectEvent", self._inject_event, text, Event=_EVENT_HELP)
        await add("ClearEvent", self._clear_event, text, Event="Its kind, or empty for all")
        self._tags.server.subscribe_server_callback(CallbackType.PostWrite, self._written)

    def _set(self, name: str, value: float | None) -> None:
        if value is None:
            raise RefusedError(f"{name}: Give a number.")
        self._simulation.apply(SetPoints.model_validate({name: value}))

    def _inject_fault(self, signal: str | None, request: str | None) -> None:
        self._simulation.apply(Fault.model_validate(_parse(request) | {"signal": signal or ""}))

    def _clear_fault(self, signal: str | None) -> None:
        self._simulation.clear_faults(signal or None)

    def _write_fault(self, signal: str, request: str | None) -> None:
        if request:
            self._inject_fault(signal, request)
        else:
            self._clear_fault(signal)

    def _inject_event(self, request: str | None) -> None:
        self._simulation.apply(Event.model_validate(_parse(request)))

    def _clear_event(self, kind: str | None) -> None:
        self._simulation.clear_events(kind or None)

    def _write_event(self, request: str | None) -> None:
        if request:
            self._inject_event(request)
        else:
            self._clear_event(None)

    async def _add_tag(
        self,
        folder: Node,
        name: str,
        about: str,
        initial: float | str,
        action: Callable[[Any], None],
    ) -> None:
        node = await self._tags.add_tag(folder, f"Control.{name}", about, initial)
        await node.set_writable()
        self._on_write[node.nodeid] = action

    async def _add_method(
        self,
        folder: Node,
        name: str,
        action: Callable[..., None],
        kind: ua.VariantType,
        **arguments: str,
    ) -> None:
        async def call(_parent: ua.NodeId, *given: ua.Variant) -> ua.StatusCode:
            return await self._attempt(action, *given)

        declared = [
            ua.Argument(
                Name=label,
                DataType=ua.NodeId(ua.Int32(kind.value)),
                ValueRank=ua.ValueRank.Scalar,
                Description=ua.LocalizedText(about),
            )
            for label, about in arguments.items()
        ]
        await folder.add_method(*self._tags.names(name), call, declared, [])

    async def _written(self, event: ServerItemCallback, _dispatcher: object) -> None:
        results = event.response_params
        for index, write in enumerate(event.request_params.NodesToWrite):
            if write.NodeId in self._on_write and results[index].is_good():
                results[index] = await self._attempt(
                    self._on_write[write.NodeId], write.Value.Value
                )

    async def _attempt(self, action: Callable[..., None], *given: ua.Variant) -> ua.StatusCode:
        try:
            if any(each.is_array for each in given):
                raise RefusedError("Give a single value, not an array.")
            action(*(each.Value for each in given))
        except RefusedError as error:
            self._refusal = str(error)
        except ValidationError as error:
            first = error.errors()[0]
            self._refusal = f"{first['loc'][0]}: {first['msg']}."
        else:
            self._refusal = ""
        # This also takes back a refused value that was written.
        await self._tags.publish(self.values())
        return ua.StatusCode("BadInvalidArgument" if self._refusal else "Good")


def _parse(request: str | None) -> dict[str, str]:
    """`screen_clog size=6` as the keys of a scenario's entry."""
    kind, *options = (request or "").split() or [""]
    return {key: value for key, _, value in (each.partition("=") for each in options)} | {
        "kind": kind
    }
