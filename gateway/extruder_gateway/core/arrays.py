"""Arrays that can be part of the saved state."""

from typing import Annotated, Any

import numpy as np
from pydantic import GetPydanticSchema
from pydantic_core import core_schema

from extruder_models.arrays import Flags, Floats


def _saved_as_lists(item: core_schema.CoreSchema, dimensions: int, dtype: type) -> Any:
    for _ in range(dimensions):
        item = core_schema.list_schema(item)
    as_lists = core_schema.plain_serializer_function_ser_schema(
        np.ndarray.tolist, return_schema=item
    )
    schema = core_schema.no_info_after_validator_function(
        lambda lists: np.array(lists, dtype), item, serialization=as_lists
    )
    return GetPydanticSchema(lambda *_: schema)


_NUMBER = core_schema.float_schema(allow_inf_nan=False)
Vector = Annotated[Floats, _saved_as_lists(_NUMBER, 1, float)]
Matrix = Annotated[Floats, _saved_as_lists(_NUMBER, 2, float)]
Matrices = Annotated[Floats, _saved_as_lists(_NUMBER, 3, float)]
Mask = Annotated[Flags, _saved_as_lists(core_schema.bool_schema(), 1, bool)]
