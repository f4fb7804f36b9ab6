import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata

from genefill import Refusal
from genefill.io.reading import read

ENTREZ = [7157, 672, 1956, 4609]
SYMBOLS = ["TP53", "BRCA1", "EGFR", "MYC"]
VALUES = pd.DataFrame({"s1": [0.5, np.nan, 2, 3], "s2": [1.5, 2, 0, 1], "s3": [4.5, 1, 1, 7]})


def saved(frame, name="t.rds"):
    if name.endswith(".parquet"):
        frame.to_parquet(name)
    else:
        rdata.write_rds(name, with_plain_text(frame))
    return Path(name)


def with_plain_text(frame):
    """rdata can't write pandas's own type for text."""
    return frame.astype(dict.fromkeys(frame.select_dtypes("str"), object))


def assert_reads_as(table, labels):
    assert list(table.frame.index) == list(labels)
    assert list(table.frame.columns) == list(VALUES)
    np.testing.assert_array_equal(table.frame.to_numpy(float), VALUES)


def test_whole_numbers_as_row_names_are_labels_unless_they_count_from_one():
    assert_reads_as(read(saved(VALUES.set_axis(ENTREZ))), map(str, ENTREZ))
    assert_reads_as(read(saved(VALUES.set_axis(pd.RangeIndex(1, 5)))), range(4))


def test_names_go_before_the_row_numbers_that_a_filter_left():
    table = read(saved(VALUES.assign(symbol=SYMBOLS).set_axis([2, 3, 7, 9])))
    assert_reads_as(table, SYMBOLS)
    assert list(table.beside[0]) == ["2", "3", "7", "9"]


@pytest.mark.parametrize("compression", [None, "gzip", "xz"])
@pytest.mark.parametrize("name", ["GSE1.rds.gz", "GSE1.rda.gz", "GSE1.RData.gz"])
def test_r_files_that_were_compressed_again(name, compression):
    frame = VALUES.set_axis(pd.Index(SYMBOLS, object))
    if ".rds" in name:
        rdata.write_rds("inner", frame, compression=compression)
    else:
        rdata.write_rda("inner", {"counts": frame}, compression=compression)
    Path(name).write_bytes(gzip.compress(Path("inner").read_bytes()))
    assert_reads_as(read(Path(name)), SYMBOLS)


@pytest.mark.parametrize("name", ["t.rds", "t.parquet"])
class TestTypedTables:
    def numbered(self, frame, name):
        return saved(frame.set_axis(pd.RangeIndex(1, 5)), name)

    def test_columns_picks_the_samples(self, name):
        path = self.numbered(VALUES.assign(score=9.5, symbol=SYMBOLS), name)
        table = read(path, columns="s?")
        assert_reads_as(table, SYMBOLS)
        assert [cells.name for cells in table.beside.values()] == ["score", "symbol"]
        with pytest.raises(Refusal, match="matches none"):
            read(path, columns="LFQ*")

    def test_labels_may_be_in_any_column(self, name):
        frame = VALUES.assign(symbol=SYMBOLS)
        frame.insert(0, "chr", "X")
        assert_reads_as(read(self.numbered(frame, name)), SYMBOLS)
        assert_reads_as(read(self.numbered(VALUES.assign(entrez_id=ENTREZ), name)), map(str, ENTREZ))

    def test_a_sample_stored_as_text_is_not_taken_for_the_labels(self, name):
        frame = VALUES.assign(s1=["0.5", "n.d.", "2.5", "3.5"], symbol=SYMBOLS)
        with pytest.raises(Refusal, match="'s1' is stored as text"):
            read(self.numbered(frame, name))
