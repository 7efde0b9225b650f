from pathlib import Path
from typing import Annotated

import typer

from leafscout.diagnosis.embedded import DEFAULT_MODEL
from leafscout.progress import note

DataDir = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where cases are kept. Default: your user's data folder."),
]
ModelChoice = Annotated[
    str, typer.Option(metavar="NAME|FILE", help="field (best), fast (quick) or an exported file.")
]


def data_folder(chosen: Path | None) -> Path:
    from platformdirs import user_data_path

    return chosen or user_data_path("leafscout", appauthor=False)


def serve(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 serves the local network too.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0: any free.")] = 8000,
    data_dir: DataDir = None,
    model: ModelChoice = DEFAULT_MODEL,
    token: Annotated[
        bool | None,
        typer.Option(help="Ask for an access token. Default: unless the host is loopback."),
    ] = None,
    new_keys: Annotated[
        bool, typer.Option("--new-keys", help="Replace the token and the adviser's key.")
    ] = False,
) -> None:
    """Serve the phone page, the HTTP API and expert review.

    \b
    Examples:
      leafscout serve
      leafscout serve --host 0.0.0.0    # prints a QR code for phones on the same Wi-Fi
    """
    import uvicorn

    from leafscout.web.app import create_app
    from leafscout.web.cases.store import CaseStore
    from leafscout.web.examiner import Examiner
    from leafscout.web.gate import Keys
    from leafscout.web.limits import Limits
    from leafscout.web.listen import announce, is_private_to_this_machine, open_port

    examiner = Examiner(model)
    with open_port(host, port) as listener:
        store = CaseStore(data_folder(data_dir))
        needs_token = not is_private_to_this_machine(listener) if token is None else token
        access = store.key("access", renew=new_keys)
        keys = Keys(store.key("adviser", renew=new_keys), access if needs_token else None)
        app = create_app(examiner, store, keys, Limits(), host)
        announce(listener, keys)
        note(f"Cases that growers send are kept in {store.file}. Ctrl-C stops the server.")
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, timeout_graceful_shutdown=5
        )
        uvicorn.Server(config).run([listener])
