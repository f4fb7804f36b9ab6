"""`genefill ui`: start MLflow's dashboard."""

from argparse import Namespace

from genefill.tracking.dashboard import serve


def main(options: Namespace) -> int:
    serve(options.uri, options.port)
