import runpy
from pathlib import Path

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "drift_alarm.py"))


def test_the_alarm_halves_the_error(capsys):
    errors = EXAMPLE["main"](seed=1)
    assert errors["with the alarm"] < errors["without the alarm"] / 2
    assert "Batch 12, drift alarm" in capsys.readouterr().out
