import numpy as np
import pytest
from numpy.testing import assert_array_equal

from extruder_gateway.errors import UserError

NAN = np.nan


def test_empty_cell_is_missing_unless_held_and_an_error_text_is_never_bridged(read):
    text = "time,p\n0,\n1,5\n2,\n3,Bad\n4,\n5,6\n"
    assert_array_equal(read(text).column("p"), [NAN, 5, NAN, NAN, NAN, 6])
    assert_array_equal(read(text, hold=True).column("p"), [NAN, 5, 5, NAN, NAN, 6])


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("Quality", "Good", "Bad"),
        ("Quality", "192", "0"),
        ("Quality", "1", "0"),
        ("Validity", "1", "0"),
        ("Valid", "TRUE", "FALSE"),
        ("Status", "Good", "UncertainLastUsableValue"),
        ("StatusCode", "0x00000000", "0x808C0000"),
        ("StatusCode", "0", "2156658688"),
    ],
)
@pytest.mark.parametrize("form", ["time,tag,value,{}", "time,note,p,{}", "time,note,p,p.{}"])
def test_flagged_samples_are_missing(read, form, name, good, bad):
    text = form.format(name) + f"\n0,p,5,{good}\n1,p,0,{bad}\n2,p,6,{good}\n"
    assert_array_equal(read(text).column("p"), [5, NAN, 6])


def test_flag_whose_meaning_is_unclear_is_refused(read):
    with pytest.raises(UserError, match="which of its codes"):
        read("time,tag,value,status\n0,p,5,0\n1,p,6,1\n")


def test_opc_quality_outranks_a_historians_own_and_an_alarm_is_no_fault(read):
    text = "time,tag,value,Quality,OPCQuality\n0,p,5,0,192\n1,p,0,1,24\n2,p,6,133,192\n"
    assert_array_equal(read(text).column("p"), [5, NAN, 6])
    text = "time,tag,value,status\n0,p,5,Normal\n1,p,900,HiHi\n2,p,0,Comm fail\n"
    assert_array_equal(read(text).column("p"), [5, 900, NAN])


def test_repeated_times_and_a_column_of_states_do_not_make_long_form(read):
    rows = (f"06:0{row // 4},{row},{'run' if row % 5 else 'stop'}" for row in range(12))
    assert read("time,p,state\n" + "\n".join(rows)).column("p").tolist() == list(range(12))


def test_status_of_a_machine_is_no_flag(read):
    log = read("time,motor,motor status,Status\n0,5,0,Stopped\n1,6,1,Running\n")
    assert log.column("motor").tolist() == [5, 6]
    assert log.text("status").tolist() == ["Stopped", "Running"]


def test_long_form_is_known_by_its_repeated_times_in_any_language(read):
    log = read("Kdy,Co,Kolik\n06:00:00,a,1\n06:00:00,b,2\n06:00:01,a,3\n06:00:01,b,4\n")
    assert (log.column("a").tolist(), log.column("b").tolist()) == ([1, 3], [2, 4])


def test_spellings_of_a_tag_merge_unless_they_are_logged_side_by_side(read):
    log = read("time,tag,value\n0,Head,1\n1,HEAD,2\n0,p,3\n0,P,4\n")
    assert log.names == ["Head", "p", "P"]
    assert log.column("head").tolist() == [1, 2]


def test_scheduled_tag_goes_missing_when_overdue_and_one_logged_on_change_holds(read):
    rows = [f"{t},fast,{t}" for t in range(30)] + [f"{t},slow,{t}" for t in range(1, 11, 2)]
    text = "time,tag,value\n3,set,80\n" + "\n".join(rows)
    log = read(text)
    assert_array_equal(log.column("slow")[:5], [NAN, 1, 1, 3, 3])
    assert np.isnan(log.column("slow")[15:]).all()
    assert_array_equal(log.column("set"), [NAN] * 3 + [80] * 27)
    assert read(text, hold=True).column("slow")[-1] == 9


@pytest.mark.parametrize(
    "header", ["Time,a,Time,b", "a,,b,", "a,,b,\nTime,Value,Time,Value", "a Time,a,b Time,b"]
)
def test_time_column_for_each_tag(read, header):
    log = read(header + "\n06:00:00,1,06:00:05,10\n06:00:10,2,06:00:15,20\n06:00:20,3,,\n")
    assert_array_equal(log.column("a"), [1, 1, 2, 2, 3])
    assert_array_equal(log.column("b"), [NAN, 10, 10, 20, 20])


def test_other_stamps_in_a_wide_log_are_not_its_time(read):
    rows = (f"2026-03-14 05:00,2026-03-14 06:00:0{s},{s},2026-03-14 04:00,7" for s in range(4))
    log = read("Batch start,time,a,Changed,b\n" + "\n".join(rows))
    assert np.diff(log.time_s).tolist() == [1, 1, 1]
    assert log.column("b").tolist() == [7] * 4


@pytest.mark.parametrize(
    "text",
    [
        "T,time\n220,06:00:00\n221,06:00:02\n",
        "T,time\n220,0\n221,2\n",
        "t,T\n0,220\n2,221\n",
        "logged at,T\n1773511200,220\n1773511202,221\n",
    ],
)
def test_temperature_named_t_is_no_time(read, text):
    log = read(text)
    assert (np.diff(log.time_s).tolist(), log.column("T").tolist()) == ([2], [220, 221])
