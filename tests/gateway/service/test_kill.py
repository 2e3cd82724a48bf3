from testbed.kill_nine import kill_repeatedly


async def test_no_confirmed_entry_is_lost_to_a_kill(tmp_path):
    tally = await kill_repeatedly(tmp_path, kills=2, longest_run_s=1)
    assert len(tally.confirmed) >= 2
    assert (tally.lost, tally.damaged, tally.forgotten_states) == (set(), 0, 0)
    assert tally.longest_gap_s <= 5
