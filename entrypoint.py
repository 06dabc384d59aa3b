"""The GitHub Action. All that it needs comes from the runner's environment."""

from evalgate.action.main import main
from evalgate.base.process import run_and_exit

if __name__ == "__main__":
    run_and_exit(main)
