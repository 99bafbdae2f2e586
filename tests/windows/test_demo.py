from tests.support.platforms import windows_only


@windows_only
def test_the_demo_leaves_no_open_file_behind(machine):
    temporary = machine.root / "temporary"
    temporary.mkdir()
    printed = machine.out("demo", env={"TEMP": str(temporary), "TMP": str(temporary)})
    assert "Never edit a migration" in printed
    assert list(temporary.iterdir()) == []
