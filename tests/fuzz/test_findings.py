"""The right results for inputs on which the fuzzer found a fault."""

import pytest

import fastmr
from fastmr.formats.table import TableInputFormat


def test_a_bare_comma_separates_even_where_it_is_the_decimal_mark(write):
    rows = '"1,5",2\n' * 30
    scores = write("scores", "Doe, J,3\n" + 'Ann,"1,5"\n' * 30 + "Bo,2,6\n")
    assert dict(fastmr.average(scores)) == {"Doe, J": 3, "Ann": 1.5, "Bo,2": 6}
    job = fastmr.Job(input_format=TableInputFormat())
    assert {row for _, row in job.run(write("even", rows))} == {(1.5, 2)}
    with pytest.raises(fastmr.RecordError, match="31: expected 2 fields, found 3"):
        list(job.run(write("ragged", rows + "1,2,3\n")))


def test_leading_zeros_do_not_count_against_the_size_of_an_integer(write):
    path = write("scores", f"Ann 1\nBo -{'0' * 5000}{10**20}\n")
    assert dict(fastmr.average(path)) == {"Ann": 1, "Bo": -1e20}


def test_a_key_column_in_lines_of_one_field_is_refused(write):
    with pytest.raises(fastmr.JobError, match="the same column"):
        fastmr.average(write("scores", "Ann Lee\nBo Li\n"), key=1, separator="space", value=1)


@pytest.mark.parametrize("decoding", [{"encoding": "latin-1"}, {"errors": "replace"}])
def test_points_in_brackets_start_below_a_title_that_is_recoded(write, decoding):
    path = write("points", b"Donn\xe9es\n(1,2) (3,4)\n")
    found = fastmr.Job(input_format=TableInputFormat(**decoding)).run(path)
    assert [row for _, row in found] == [(1, 2), (3, 4)]


@pytest.mark.parametrize("blank", [";\r\n", ",,\n;;\n", '""\n'])
def test_a_table_of_only_blank_rows_has_no_records(write, blank):
    path = write("blank", blank)
    assert list(fastmr.Job(input_format=TableInputFormat()).run(path)) == []
    assert list(fastmr.average(path)) == []


def test_a_point_does_not_go_on_in_the_next_line_beside_bytes_that_do_not_decode(write):
    path = write("points", b"(1,2) (3,4)\n(5, \n6)\n\xff\n")
    with pytest.raises(fastmr.RecordError, match=":2: expected a point in brackets"):
        list(fastmr.Job(input_format=TableInputFormat()).run(path))


def test_the_first_row_is_at_offset_0_after_a_byte_order_mark_as_a_line_is(write):
    found = fastmr.Job(input_format=TableInputFormat()).run(write("table", "\ufeff-4\n5\n"))
    assert list(found) == [(0, (-4,)), (6, (5,))]


def test_an_open_bracket_at_the_end_of_a_file_is_reported_on_its_line(write):
    with pytest.raises(fastmr.RecordError, match=":3: expected a point in brackets"):
        list(fastmr.Job(input_format=TableInputFormat()).run(write("p", "(1,2)\n(3,4)\n(5, ")))


@pytest.mark.parametrize("space", ["\x0b", "\x0c", "\N{NO-BREAK SPACE}"])
@pytest.mark.parametrize("rows", ["(1,2)\n(3,4)\n", "1,2\n3,4\n"])
def test_a_line_of_rare_white_space_above_the_rows_is_a_title(write, space, rows):
    found = fastmr.Job(input_format=TableInputFormat()).run(write("points", f"{space}\n{rows}"))
    assert [row for _, row in found] == [(1, 2), (3, 4)]


@pytest.mark.parametrize("line", ["name", "y"])
def test_a_lone_column_name_below_the_first_score_is_a_bad_row(write, line):
    with pytest.raises(fastmr.RecordError, match=r"scores\D+2: "):
        fastmr.average(write("scores", f"Ann,1\n{line}\nBo,2\n"))
