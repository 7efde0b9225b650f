"""Open the port, and say where the page is."""

import ipaddress
import socket
import sys

import psutil
import segno

from leafscout.errors import LeafscoutError
from leafscout.web.gate import Keys


def open_port(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise LeafscoutError(
            f"cannot listen on {host}, port {port} ({reason}): choose another --host or --port"
        ) from None
    # asyncio does not set this for a socket that it is handed, and each answer would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_private_to_this_machine(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def announce(listener: socket.socket, keys: Keys) -> None:
    host, port = listener.getsockname()[:2]
    hosts = _network_addresses() if ipaddress.ip_address(host).is_unspecified else [host]
    first, *others = (f"http://{f'[{one}]' if ':' in one else one}:{port}/" for one in hosts)
    # After the `#`, a token is in no request line, and so in no proxy's log.
    token = f"#token={keys.access}" if keys.access else ""
    if not is_private_to_this_machine(listener):
        # A Windows code page has no block characters, so a redirected run gets none.
        segno.make_qr(first + token).terminal(compact=sys.stdout.encoding.lower() == "utf-8")
    print(f"Page:     {first}{token}")
    for other in others:
        print(f"   or:    {other}{token}")
    print(f"Adviser:  {first}#adviser={keys.adviser}  (keep this link private)")
    print(f"API:      {first}docs", flush=True)


def _network_addresses() -> list[str]:
    """Read from the interfaces, with the range that home and farm routers use first."""
    up = {name for name, facts in psutil.net_if_stats().items() if facts.isup}
    addresses = [
        one.address
        for name, interface in psutil.net_if_addrs().items()
        for one in interface
        if name in up and one.family == socket.AF_INET and not one.address.startswith("127.")
    ]
    addresses.sort(key=lambda one: (not one.startswith("192.168."), not one.startswith("10.")))
    return addresses or ["127.0.0.1"]
