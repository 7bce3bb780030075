"""Writing a new PDF object by object. A PDF library would hold every image in memory until it saves."""

from collections.abc import Sequence
from typing import BinaryIO


class PdfObjects:
    """`entries` are those of a dictionary, in PDF's syntax. Adding an object returns a reference to it."""

    _CATALOGUE, _PAGE_TREE = 1, 2

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._offsets = file, {self._CATALOGUE: 0, self._PAGE_TREE: 0}
        file.write(b"%PDF-1.4\n%\xff\xff\xff\xff\n")

    def add_stream(self, data: bytes, entries: str = "") -> str:
        return self._add(f"{entries} /Length {len(data)}", [b"\nstream\n", data, b"\nendstream"])

    def add_page(self, entries: str) -> str:
        return self._add(f"/Type /Page /Parent {self._PAGE_TREE} 0 R {entries}")

    def finish(self, pages: Sequence[str]) -> None:
        self._add(f"/Type /Pages /Count {len(pages)} /Kids [{' '.join(pages)}]", number=self._PAGE_TREE)
        root = self._add(f"/Type /Catalog /Pages {self._PAGE_TREE} 0 R", number=self._CATALOGUE)
        start, size = self._file.tell(), len(self._offsets) + 1
        table = "".join(f"{offset:010} 00000 n \n" for offset in self._offsets.values())
        trailer = f"trailer\n<< /Size {size} /Root {root} >>\nstartxref\n{start}\n%%EOF\n"
        self._file.write(f"xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}".encode())

    def _add(self, entries: str, stream: Sequence[bytes] = (), *, number: int | None = None) -> str:
        number = number or len(self._offsets) + 1
        self._offsets[number] = self._file.tell()
        self._file.writelines([f"{number} 0 obj\n<< {entries} >>".encode(), *stream, b"\nendobj\n"])
        return f"{number} 0 R"
