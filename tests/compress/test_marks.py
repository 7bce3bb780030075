import io

import pytest
from PIL import Image

from metalgo_compress.marks import is_marked, marked


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".gif", ".webp", ".avif", ".tif"])
def test_a_mark_changes_no_pixel_and_names_one_input(tmp_path, suffix):
    source, plain = tmp_path / "source", tmp_path / f"plain{suffix}"
    source.write_bytes(b"one")
    Image.radial_gradient("L").save(plain)
    data = marked(plain.read_bytes(), suffix, source)
    with Image.open(plain) as before, Image.open(io.BytesIO(data)) as after:
        assert before.tobytes() == after.tobytes()
    assert is_marked(data, suffix, source) and not is_marked(plain.read_bytes(), suffix, source)
    source.write_bytes(b"another")
    assert not is_marked(data, suffix, source)
