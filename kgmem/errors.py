"""Every error that kgmem raises on purpose. Each names its cause and the fix, and quotes no message text."""


class KgmemError(Exception):
    """The base of all kgmem's errors."""


class InputError(KgmemError, ValueError):
    """An argument, a message or a file cannot be used. Nothing was written."""


class StoreError(KgmemError):
    """The store cannot be opened, read or written."""


class ModelError(KgmemError):
    """A model cannot be fetched or loaded, or is not the one that a memory was built with."""


class ExtractionError(KgmemError):
    """An extractor failed. Raised by `add`, it means that the messages are stored and marked pending."""

    def __init__(self, message: str, *, pending: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.pending = pending
