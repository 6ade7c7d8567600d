class Error(Exception):
    """A failure, in the program's own words.

    code is one of those in the manual, such as "syntax" or "unknown_table", or else "connection".
    line and column place it in its statement, and are 0 if it has no place.
    """

    def __init__(self, message: str, code: str = "query", line: int = 0, column: int = 0) -> None:
        super().__init__(message)
        self.code = code
        self.line = line
        self.column = column
