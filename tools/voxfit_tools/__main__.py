import sys

from voxfit_tools.cli.main import run

if __name__ == "__main__":
    sys.exit(run())
