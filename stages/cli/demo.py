"""`stages demo`"""

from argparse import Namespace

from stages.demo import serve


def run(args: Namespace) -> None:
    serve(args.model, host=args.host, port=args.port, device=args.device, backend=args.backend)
