MISSING = "no such file or folder"


class LeafscoutError(Exception):
    """A problem that the user can fix. The message says how."""


class UnreadablePhotoError(LeafscoutError):
    """A photo that cannot be decoded. The message names the cause."""
