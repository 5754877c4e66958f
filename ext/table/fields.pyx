"""Cuts a line into fields, and reads numbers however they are spelled. This is the careful path."""

from fastmr.errors import brief

cimport cython
from libc.stdint cimport uint32_t

from fastmr._ext.serial.values cimport append_utf8, decode_utf8
from fastmr._ext.text.parsing cimport HUGE, REAL, parse_number
from fastmr._ext.text.scan cimport POSITIONS_SLACK, scanner


cdef enum:
    # Readers of bare text are given this byte, which UTF-8 never has, where a mark needs care. If
    # commas also separate, only a field in quotes can have one as its mark. Semicolons often go
    # with decimal commas, so until a mark is shown, 1.234 is as doubtful there as 1,234.
    NO_MARK = 0xFF

cdef str GROUP_MARKS = ("' \N{RIGHT SINGLE QUOTATION MARK}\N{THIN SPACE}\N{NO-BREAK SPACE}"
                        "\N{NARROW NO-BREAK SPACE}")


cdef str field_text(const Field* field):
    text = decode_utf8(field.text, field.size)
    return text.replace('""', '"') if field.is_quoted else text


cdef bint is_grouped(str whole, str mark) except -1:
    """Whether it is an integer with `mark` between its thousands."""
    first, *groups = whole.lstrip("+-").split(mark)
    return (bool(groups) and 0 < len(first) <= 3 and first.isdigit() and first[0] != "0"
            and all([len(group) == 3 and group.isdigit() for group in groups]))


def marks_shown(str text):
    """The decimal marks under which a number may have been written: `1,234` fits both."""
    for mark, other in (".,", ",."):
        if mark in text and text.rfind(mark) > text.rfind(other):
            if text.count(mark) > 1:
                return other
            return ".," if is_grouped(text, mark) else mark
    return ""


@cython.final
cdef class Dialect:
    """`separators` holds each character that separates; a space stands for any run of blanks."""

    def __cinit__(self, str separators not None, str decimal="", bint is_declared=False):
        self.decimal, self.is_declared = decimal, is_declared
        needs_care = decimal == "," and "," in separators or not decimal and separators == ";"
        self.mark = NO_MARK if needs_care else ord(decimal or ".")
        self.splits_at_blanks = " " in separators
        for byte in separators.replace(" ", " \t").encode():
            self.separates[byte] = True
        if len(separators) == 1 and not self.splits_at_blanks:
            self._only_separator = ord(separators)
        self._fields, self._ends, self._text, self._plain = Buffer(), Buffer(), Buffer(), Buffer()

    def split(self, str line not None):
        """The line's fields; none if a quote is left open."""
        cdef Buffer text = self._text
        text.size = 0
        append_utf8(text, line)
        cdef Py_ssize_t index, count = self.cut(text.data, text.size)
        return [field_text(&self.fields[index]) for index in range(count)]

    def split_last(self, str line not None, size_t padding):
        """What stands before the line's last separator, and after it; or the line alone."""
        cdef Buffer text = self._text
        text.size = 0
        append_utf8(text, line)
        cdef Py_ssize_t index, count = self.cut_last(text.data, text.size, padding)
        return [field_text(&self.fields[index]) for index in range(count)]

    def number(self, str field not None):
        """The field as an int or a float, or None."""
        self._text.size = 0
        append_utf8(self._text, field)
        cdef Field found = Field(self._text.data, self._text.size, False)
        return self.read_object(&found)

    def to_float(self, str field not None):
        number = self.number(field)
        if number is None and field.strip().lstrip("+-").lower() not in ("nan", "inf", "infinity"):
            raise ValueError(self.complain(field))
        return float(field if number is None else number)

    def to_int(self, str field not None):
        """Also of `3.0`, as pandas writes the integers of a column that has gaps."""
        if type(number := self.number(field)) is int:
            return number
        if number is None or (marks_shown(field.strip()) == ".," and not self.is_declared):
            raise ValueError(self.complain(field.strip()))
        whole, _, fraction = self._respell(field).partition(b".")
        if fraction.strip(b"0") or not whole.lstrip(b"+-").isdigit():
            raise ValueError(f"expected an integer, found {brief(field)}")
        return int(whole)

    cdef str complain(self, str text):
        if marks_shown(text) == ".,":
            return (f"{text} may have a decimal mark or a thousands mark; "
                    "name the decimal mark (--decimal, or decimal=)")
        return f"expected a number, found {brief(text)}" if text else "the value is missing"

    cdef inline bint _is_padding(self, uint8_t byte) noexcept:
        return is_blank(byte) and (self.splits_at_blanks or not self.separates[byte])

    cdef inline void _trim(self, const uint8_t* text, const uint8_t* end, Field* field) noexcept:
        while text < end and is_blank(text[0]):
            text += 1
        while text < end and is_blank((end - 1)[0]):
            end -= 1
        field.is_quoted = (text < end and text[0] == c'"'
                           and closing_quote(text + 1, end, c'"') == end - 1)
        field.text, field.size = text + field.is_quoted, end - text - 2 * field.is_quoted

    cdef Py_ssize_t cut(self, const uint8_t* line, size_t size) except -1:
        cdef const uint8_t* end = line + size
        cdef const uint8_t* start
        cdef Py_ssize_t count
        self._fields.size = 0
        if self._only_separator and (count := self._cut_plain(line, size)):
            return count
        while line < end and self._is_padding(line[0]):
            line += 1
        while True:
            start = line
            if line < end and line[0] == c'"':
                if (line := closing_quote(line + 1, end, c'"')) == end:
                    return 0
            while line < end and not self.separates[line[0]]:
                line += 1
            self._trim(start, line, <Field*>self._fields.reserve(sizeof(Field)))
            self._fields.size += sizeof(Field)
            while line < end and self._is_padding(line[0]):
                line += 1
            if line == end:
                break
            line += self.separates[line[0]]
            while line < end and self._is_padding(line[0]):
                line += 1
        self.fields = <Field*>self._fields.data
        return self._fields.size // sizeof(Field)

    cdef inline Py_ssize_t _cut_plain(self, const uint8_t* line, size_t size) except -1:
        """At each separator that a vector scan finds; 0 if the line has a quote."""
        cdef uint32_t* ends = <uint32_t*>self._ends.reserve(
            sizeof(uint32_t) * (size + POSITIONS_SLACK)
        )
        cdef size_t index, start = 0
        cdef size_t count = scanner().find(line, size, self._only_separator, c'"', ends)
        self.fields = <Field*>self._fields.reserve((count + 1) * sizeof(Field))
        for index in range(count):
            if line[ends[index]] == c'"':
                return 0
            self._trim(line + start, line + ends[index], &self.fields[index])
            start = ends[index] + 1
        self._trim(line + start, line + size, &self.fields[count])
        return count + 1

    cdef Py_ssize_t cut_last(self, const uint8_t* line, size_t size, size_t padding) except -1:
        cdef const uint8_t* end = line + size
        while end > line:
            if not self._is_padding((end - 1)[0]):
                if not (padding and self.separates[(end - 1)[0]]):
                    break
                padding -= 1
            end -= 1
        cdef const uint8_t* last = end
        cdef bint in_quotes = False
        while last > line and (in_quotes or not self.separates[(last - 1)[0]]):
            last -= 1
            in_quotes ^= last[0] == c'"'
        self._fields.size = 0
        self.fields = <Field*>self._fields.reserve(2 * sizeof(Field))
        self._trim(line, last - 1 if last > line else end, &self.fields[0])
        self._trim(last, end, &self.fields[1])
        return 1 + (last > line)

    cdef bint read_number(self, const Field* field, Number* number) except -1:
        cdef uint8_t mark = c',' if self.mark == NO_MARK and self.decimal else self.mark
        if parse_number(field.text, field.size, mark, number):
            return True
        plain = self._respell(field_text(field))
        self._plain.size = 0
        self._plain.append(<const char*>plain, len(plain))
        return parse_number(self._plain.data, self._plain.size, c'.', number)

    cdef object read_object(self, const Field* field):
        cdef Number number
        if not self.read_number(field, &number):
            return None
        if number.kind == HUGE:
            digits = self._respell(field_text(field))  # int() counts leading zeros to its limit
            return int(digits.lstrip(b"+-0")) * (-1 if number.real < 0 else 1)
        return number.real if number.kind == REAL else number.whole

    cdef bytes _respell(self, str text):
        """With a point for a mark and no thousands marks; empty if that would be a guess."""
        text = text.strip().replace("\N{MINUS SIGN}", "-")
        shown = marks_shown(text)
        mark = self.decimal or shown[:1] or "."
        other = "," if mark == "." else "."
        is_doubtful = other in text or (self.mark == NO_MARK and not self.decimal)
        if shown == ".," and is_doubtful and not self.is_declared:
            return b""
        whole, found, fraction = text.partition(mark)
        for group_mark in other + GROUP_MARKS:
            if group_mark in whole and is_grouped(whole, group_mark):
                whole = whole.replace(group_mark, "")
        if other in whole:
            return b""
        return (f"{whole}.{fraction}" if found else whole).encode("ascii", "replace")
