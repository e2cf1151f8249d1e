"""Errors that a user can act on. Each message is one line that names the cause."""


class VERAError(Exception):
    """Base of every error that VERA raises on purpose."""


class UsageError(VERAError, ValueError):
    """An argument or setting is not valid."""


class DocumentError(VERAError):
    """A file cannot be read; the message starts with its name."""


class ModelError(VERAError):
    """A model or head profile cannot be used."""


class StoreError(VERAError):
    """An index cannot be opened or changed."""


class LostCopyError(StoreError):
    """An index's copy of a document is missing or damaged. Its text can still be searched."""
