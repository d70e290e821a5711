"""`stages demo`"""

from argparse import Namespace
from importlib.util import find_spec

from stages.errors import InputError


def run(args: Namespace) -> None:
    if find_spec("gradio") is None:
        raise InputError("the demo needs Gradio; install it with: pip install 'qa-stages[demo]'")
    from stages.demo import serve

    serve(args.model, host=args.host, port=args.port, device=args.device)
