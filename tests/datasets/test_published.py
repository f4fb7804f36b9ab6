import hashlib
import http.server
import threading
from functools import partial

import pytest

from genefill import Refusal
from genefill.datasets import downloads
from genefill.runs.hydra.composer import Composer
from genefill.support.options import build

SHAPES = {
    "esp": (424, 424),
    "chromosome": (754, 754),
    "signalling": (483, 483),
    "plasma": (374, 374),
    "norman": (112, 112),
    "k562": (448, 448),
    "jurkat_map": (387, 387),
    "ups1": (27, 1062),
    "spectronaut": (20, 4797),
    "metabolites": (40, 41),
    "gdsc": (988, 265),
    "methylation": (24, 6064),
    "eisen": (79, 2467),
    "gasch": (173, 6152),
    "eisen_cdc15": (15, 605),
    "dream4": (100, 100),
    "dream4_knockouts": (100, 100),
    "dream4_timeseries": (210, 100),
    "pbmc3k": (2700, 13714),
    "cellbench": (274, 28204),
    "deng": (317, 22958),
    "zeisel": (3005, 4000),
    "usoskin": (259, 25334),
    "jurkat": (338, 3774),
}


@pytest.mark.parametrize("name", SHAPES)
def test_shapes(real_data, name):
    config = Composer().single([f"dataset={name}"]).config["dataset"]
    dataset = build("dataset", config).load()
    assert dataset.shape == SHAPES[name]
    assert dataset.symmetric == (dataset.kind == "interactions")


@pytest.fixture
def served_file(tmp_path, monkeypatch):
    """The file that a local server gives out as the download of emap/m.txt."""
    path = tmp_path / "m.txt"
    path.write_bytes(b"data")
    monkeypatch.delenv("GENEFILL_DATA", raising=False)
    monkeypatch.setenv("GENEFILL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/m.txt"
        download = downloads.Download(url, hashlib.sha256(b"data").hexdigest())
        monkeypatch.setattr(downloads, "sources", lambda: {"emap/m.txt": download})
        yield path
        server.shutdown()


def test_a_file_is_downloaded_once(served_file):
    downloads.fetch("emap/m.txt")
    served_file.unlink()
    assert downloads.fetch("emap/m.txt").read_bytes() == b"data"


def test_a_failed_download_says_what_to_put_where(served_file):
    served_file.write_bytes(b"other")
    with pytest.raises(Refusal, match=r"wrong checksum.*GENEFILL_DATA/emap/m.txt"):
        downloads.fetch("emap/m.txt")
    served_file.unlink()
    with pytest.raises(Refusal, match=r"can't download.*GENEFILL_DATA/emap/m.txt"):
        downloads.fetch("emap/m.txt")
