import pytest

from metalgo_table.io import Dialect, read_table


@pytest.fixture
def read(tmp_path):
    """Read a table from its content. Options that are not `read_table`'s own make the dialect."""

    def read(content, *, text=(), schema=None, **dialect):
        path = tmp_path / "a.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, text=text, schema=schema, dialect=Dialect(**dialect))

    return read


@pytest.fixture
def column(read):
    """Read the cells as a column of a table, and return its values, with None for empty ones."""

    def column(cells, *, separator=";", **options):
        rows = [f'r{number}{separator}"{cell}"' for number, cell in enumerate(cells)]
        values = read("\n".join([f"name{separator}x", *rows]), **options)["x"]
        return [None if value != value else value for value in values]

    return column
