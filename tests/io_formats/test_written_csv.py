import csv

from conceptatlas.io.text import write_csv


def test_a_token_with_any_line_ending_stays_in_its_row(tmp_path):
    rows = [["a\rb", "1"], ["a\nb", "2"], ["a\r\n", "3"], ['a"', "4"]]
    write_csv(rows, tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(newline="") as file:
        assert [*csv.reader(file)] == rows
