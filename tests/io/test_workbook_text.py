import openpyxl
import pandas as pd


def test_labels_that_look_like_markup_stay_text(cli):
    labels = ["<r>x</r>", "<r>a&b</r>", "<r><t>a</t></r></si><si><r><t>b</t></r>", "G3", "G4"]
    samples = ["<r>S1</r>", "S2", "S3"]
    values = [[1.5, 2.5, None], [2.1, 3.2, 4.3], [0.4, 1.1, 2.9], [3.3, None, 5.2], [1.7, 2.2, 3.8]]
    pd.DataFrame(values, labels, samples).to_csv("table.csv", index_label="gene")

    status, output = cli("complete", "table.csv", "--solver", "mean", "--genes-in", "rows", "-o", "filled.xlsx")

    assert status == 0, output
    header, *rows = openpyxl.load_workbook("filled.xlsx").worksheets[0].values
    assert list(header) == ["gene", *samples]
    assert [row[0] for row in rows] == labels
