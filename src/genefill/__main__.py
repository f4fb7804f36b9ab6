from genefill.cli.main import entry

if __name__ == "__main__":
    raise SystemExit(entry())
