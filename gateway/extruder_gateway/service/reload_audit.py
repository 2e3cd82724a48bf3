"""What a reload changed, as entries of the audit record."""

import json
from collections.abc import Iterator
from datetime import datetime

from extruder_gateway.config.model_files import label_of
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.service.loaded_config import LoadedConfig
from extruder_gateway.store.entries import EVERY_LINE, AuditEntry
from extruder_models.flow.model import FlowModel
from extruder_models.pressure import PressureModel

# A signal does not say who sent it.
_USER = "(service)"


def reloaded(old: LoadedConfig, new: LoadedConfig, now: datetime) -> Iterator[AuditEntry]:
    yield AuditEntry(now, EVERY_LINE, _USER, "Reload", "", "", "", "")
    documents = (loaded.config.model_dump(mode="json", exclude_none=True) for loaded in (old, new))
    for keys, before, after in _differences((), *documents):
        line = keys[1] if keys[0] == "lines" else EVERY_LINE
        yield AuditEntry(now, line, _USER, "ChangeSetting", before, after, "", ".".join(keys))
    for line, settings in new.settings.items():
        earlier = _models(old.settings.get(line))
        for kind, model in _models(settings).items():
            if model != earlier[kind]:
                labels = label_of(earlier[kind]), label_of(model)
                yield AuditEntry(now, line, _USER, "LoadModel", *labels, "", f"model={kind}")


def refused(problem: str, now: datetime) -> AuditEntry:
    return AuditEntry(now, EVERY_LINE, _USER, "RefuseReload", "", "", problem, "")


def _models(settings: LineSettings | None) -> dict[str, PressureModel | FlowModel | None]:
    return {
        "pressure": settings.pressure_model if settings else None,
        "flow": settings.product.model if settings and settings.product else None,
    }


def _differences(
    keys: tuple[str, ...], old: object, new: object
) -> Iterator[tuple[tuple[str, ...], str, str]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences((*keys, key), old.get(key), new.get(key))
    elif old != new:
        yield keys, _text(old), _text(new)


def _text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
