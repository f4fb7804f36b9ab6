"""`genefill ui`: start MLflow's dashboard, and print links that open on the runs."""

from argparse import Namespace
from contextlib import suppress

from genefill.support.display import aligned
from genefill.tracking import dashboard, location


def main(options: Namespace) -> int:
    uri = location.resolved(options.uri)
    dashboard.check_can_serve(uri, options.port)
    links = dashboard.links_to_runs(uri)
    print(f"Starting the dashboard for {location.shown(uri)}", flush=True)
    with suppress(KeyboardInterrupt), dashboard.serving(uri, options.port) as address:
        if links:
            print(aligned([[link.what, address + link.path] for link in links]))
        else:
            print(f"This store has no runs yet: run something, or name another with --uri. It is served at {address}")
        print("Press Ctrl-C to stop it.", flush=True)
    return 0
