"""Every limit of the server. docs/serve.md lists them."""

from dataclasses import dataclass

MAX_NOTE_LENGTH = 2000
MAX_PLACE_LENGTH = 200
CASES_A_PAGE = 20
# A larger one waits in a temporary file, which costs a tenth of a phone photo's time.
UPLOAD_BYTES_IN_MEMORY = 6 * 10**6


@dataclass(frozen=True, slots=True)
class Limits:
    upload_bytes: int = 30 * 10**6
    # Requests that are uploading, waiting or being answered.
    queue_length: int = 32
    # Else a phone that lost its signal halfway would keep its place in the queue for ever.
    upload_seconds: float = 120
    waiting_cases: int = 1000
