from tests.random_use import RandomUse


def test_in_random_use_holds_end_renewals_come_and_what_was_acknowledged_can_be_exported(home):
    use = RandomUse.run(home, seed=1, steps=100)
    assert use.done.keys() == use.ACTIONS.keys(), "this seed tries every action"
    assert use.holds >= 3
