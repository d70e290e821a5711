"""The web app, which `stages demo` and the Space both serve."""

from collections.abc import Sequence
from importlib.util import find_spec

from stages.errors import InputError

__all__ = ["serve"]


def serve(
    models: Sequence[str] | None = None,
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    device: str | None = None,
    backend: str | None = None,
) -> None:
    """Serve until interrupted. Visitors choose among `models`: presets, folders or Hub repos."""
    if find_spec("gradio") is None:
        raise InputError('the demo needs the "demo" extra; run pip install ".[demo]" in a clone')
    from stages.demo.offer import Offer
    from stages.demo.server import check_address, running

    check_address(host, port)
    with running(Offer.load(models or ["base"], device, backend), host, port) as app:
        print(f"The demo is at {app.local_url} (Ctrl+C stops it)", flush=True)
        app.block_thread()
