import numpy as np
import pytest

from extruder_gateway.errors import UserError
from extruder_gateway.logs.table import read_table

RUNS = "Trials\n\nMaterial;Screw Speed [rpm];flow\n;;kg/h\nNA;20;12,5\n\n007;40;\nTotal;60;12,5\n"


def test_table_skips_titles_units_and_totals_and_keeps_text_as_typed(save):
    table = read_table(save(RUNS))
    assert table.texts("material") == ["NA", "007"]
    assert table.numbers("screw_speed").tolist() == [20, 40]
    assert (table.unit("screw_speed"), table.unit("flow")) == ("rpm", "kg/h")
    np.testing.assert_array_equal(table.numbers("flow", allow_empty=True), [12.5, np.nan])


def test_bad_cell_is_named_by_file_line_and_column(save):
    table = read_table(save(RUNS))
    with pytest.raises(UserError, match=r'log\.csv:7: column "flow": the cell is empty'):
        table.numbers("flow")
    with pytest.raises(UserError, match=r'log\.csv:5: column "Material": "NA" is not a number'):
        table.numbers("material")


@pytest.mark.parametrize("first", ["PP,n/a,n/a", "PP,,", "PP,about 20,1"])
def test_bad_first_row_is_not_taken_for_a_second_header(save, first):
    table = read_table(save(f"material,speed,flow\n{first}\nPP,40,2\nPP,60,3\n"))
    with pytest.raises(UserError, match=r'log\.csv:2: column "speed"'):
        table.numbers("speed")


@pytest.mark.parametrize("cell", ["20.5", "20,5"])
def test_table_of_one_column(save, cell):
    table = read_table(save(f"screw speed\n{cell}\n40\n"))
    assert table.numbers("screw_speed").tolist() == [20.5, 40]
