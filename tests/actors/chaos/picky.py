"""A user's invariant that soon fails, in a module that other processes can import."""


def no_press_comes_second(records):
    assert not any(each.get("reason") == "first_input_wins" for each in records)
