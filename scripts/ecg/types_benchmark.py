"""Print the beat-type figures on MIT-BIH DS2: `python -m scripts.ecg.types_benchmark`."""

from functools import partial

from scripts.ecg.corpus import ECG

from metalgo_ecg.beat_types import compare_files
from metalgo_ecg.beat_types.systems import set_up
from metalgo_ecg.beat_types.task import f1
from metalgo_ecg.io import open_recording
from metalgo_kit.labelled import find_labelled


def main() -> None:
    files = find_labelled(
        ECG / "mitdb/ds2", lambda path: path.suffix == ".hea", lambda path: path.with_suffix(".atr"), ".atr"
    )
    print(f"default: {set_up(None).system().name}")
    for title, leads in (("first lead", [0]), ("both leads", None)):
        print(title)
        for row in compare_files(files, partial(open_recording, leads=leads), None, None, 1).rows:
            print(f"  {row.name:28} error {row.error:.4f}  V {f1('V', row):.3f}  S {f1('S', row):.3f}")


if __name__ == "__main__":
    main()
