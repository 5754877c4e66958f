from typing import final

from fastmr._ext.text.writer import BufferedWriter

@final
class FieldsWriter(BufferedWriter): ...
