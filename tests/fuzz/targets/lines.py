"""Lines and words, against `re.split` and `bytes.decode`."""

from fastmr._ext.jobs.words import WordMapper
from fastmr.formats.text import TextInputFormat
from tests.fuzz.case import Collected, assert_same, cut_lines, decoded, take_rejected

SEEDS = [
    "",
    "one two\nthree\r\n\r\nFour\rfive",
    "\ufeffété 一二三 😀 İ\n" * 9,
    "a||b|||c abab ab é\r\n" * 5,
    b"caf\xe9\n\xed\xa0\x80 \xf4\x90\x80\x80\n\xe0\x80\x80 ok\n\xf0\x9f",
    "wide\r\nlines\n".encode("utf-16-le"),
]


def check(case):
    data = case.sometimes_long()
    encoding = case.choose("utf-8", "utf-8", "cp1252", "utf-16-le")
    errors = case.choose("strict", "replace", "ignore")
    delimiter = case.choose(None, None, None, "\n", "\r\n", "||", "ab", "é")
    reader, file = TextInputFormat(encoding, errors, delimiter), case.file(data)
    if encoding == "utf-16-le":  # offsets are those of the text as UTF-8
        text = decoded(data, encoding, "fastmr.mark" if errors == "strict" else errors)
        plain, encoding = text.encode("utf-8", "surrogatepass"), "utf-8"
    else:
        plain = data
    lines = cut_lines(plain, delimiter and delimiter.encode(encoding))
    lines = [(number, at, decoded(line, encoding, errors)) for number, at, line in lines]
    good = [(at, line) for _, at, line in lines if line is not None]
    bad = [number for number, _, line in lines if line is None]
    splits = list(reader.splits(file, case.split_size(data)))

    assert_same([pair for split in splits for pair in reader.read(split)], good)
    assert_same(take_rejected(file), bad)

    lower, words = case.choose(False, True), Collected()
    count = sum(WordMapper(lower).map_split(split, reader, words.context) for split in splits)
    text = " ".join(line.lower() if lower else line for _, line in good)
    assert_same([word.encode() for word, _ in words.finish()], text.encode().split())
    assert_same((count, take_rejected(file)), (len(good), bad))
