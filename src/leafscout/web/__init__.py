"""The phone page, the HTTP API behind it, expert review, and the page as an offline app."""
