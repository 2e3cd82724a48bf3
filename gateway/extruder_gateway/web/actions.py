"""What a signed-in user does from the page."""

from collections.abc import Sequence
from contextlib import suppress

from aiohttp import web

from extruder_gateway.control.action_runner import ActionRunner, NotSavedError
from extruder_gateway.control.action_table import ActionForm, DemoControl, actions_for
from extruder_gateway.control.live_lines import LiveLine, LiveLines
from extruder_gateway.core.actions import UnconfirmedError
from extruder_gateway.store.entries import StorageError
from extruder_gateway.store.record_reader import Author, read_authors
from extruder_gateway.store.store import Store
from extruder_gateway.web.forms import FilledForm, form_field
from extruder_gateway.web.json_io import answer, body_of, line_of
from extruder_gateway.web.sign_in import SignIn


class ActionRoutes:
    def __init__(
        self,
        live_lines: LiveLines,
        action_runner: ActionRunner,
        store: Store,
        sign_in: SignIn,
        demo_controls: Sequence[DemoControl],
    ) -> None:
        self._live_lines = live_lines
        self._action_runner = action_runner
        self._store = store
        self._sign_in = sign_in
        self._demo_controls = {str(index): c for index, c in enumerate(demo_controls)}

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/lines/{line}/actions", self._offer),
            web.post("/api/lines/{line}/actions/{action}", self._perform),
            *([web.post("/api/demo/{control}", self._press)] if self._demo_controls else []),
        ]

    async def _offer(self, request: web.Request) -> web.Response:
        # This also keeps the session from ending while the form is filled in.
        self._sign_in.require_user(request)
        line = line_of(request, self._live_lines)
        actions = actions_for(line, self._live_lines.config.plant_units)
        return answer([await self._form(action, line) for action in actions])

    async def _form(self, action: ActionForm, line: LiveLine) -> dict[str, object]:
        fields = [form_field(parameter, line) for parameter in action.parameters]
        if action.which_sample is not None:
            fields.append(
                form_field(action.which_sample, line) | {"choices": await self._undoable(line)}
            )
        return {
            "name": action.name,
            "label": action.label,
            "description": action.description,
            "parameters": fields,
        }

    async def _undoable(self, line: LiveLine) -> list[dict[str, object]]:
        steps = line.cycle.product.undoable() if line.cycle.product else []
        authors: dict[int, Author] = {}
        # A failing disk must not keep anyone from an action.
        with suppress(StorageError):
            if steps:
                authors = await self._store.read_records(read_authors, line.name, steps[-1].number)
        choices: list[dict[str, object]] = []
        for step in steps:
            label, time_s = self._live_lines.config.plant_units.text(step.description), None
            if author := authors.get(step.number):
                label, time_s = f"{author.user}: {label}", author.time.timestamp()
            choices.append({"value": step.number, "label": label, "time": time_s})
        return choices

    async def _perform(self, request: web.Request) -> web.Response:
        user = self._sign_in.require_user(request)
        entry = await body_of(request, FilledForm)
        line, action = line_of(request, self._live_lines).name, request.match_info["action"]
        try:
            outcome = await self._action_runner.perform(
                user, line, action, entry.parameters, entry.note
            )
        except UnconfirmedError as question:
            return answer({"result": "unconfirmed", "message": str(question)})
        except NotSavedError as warning:
            return answer({"result": "unsaved", "message": str(warning)})
        return answer({"result": "done", "message": outcome.message})

    async def _press(self, request: web.Request) -> web.Response:
        self._sign_in.require_user(request)
        control = self._demo_controls.get(request.match_info["control"])
        if control is None:
            raise web.HTTPNotFound(text="The demo has no such button.")
        await control.press()
        return answer({"result": "done", "message": f"Sent to the simulator: {control.label}"})
