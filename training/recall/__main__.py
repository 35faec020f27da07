"""Train the models behind `context` and `ask`, and put them in the package.

python -m training.recall statements en zh
python -m training.recall reader en zh
"""

import argparse
import random
import tomllib
from pathlib import Path

import torch

from training.recall.reader import train_reader
from training.recall.statements import train_statements

MODELS = {"statements": train_statements, "reader": train_reader}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("languages", nargs="+")
    parser.add_argument("--work", type=Path, default=Path(".training"), help="for checkpoints")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()

    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    args.work.mkdir(exist_ok=True)
    recipes = tomllib.loads(Path(__file__).with_name("recipe.toml").read_text("utf-8"))[args.model]
    for language in args.languages:
        torch.manual_seed(0)
        random.seed(0)
        MODELS[args.model](language, recipes[language], args.work)
        checkpoint = args.work / f"{args.model}-{language}.pt"
        checkpoint.replace(checkpoint.with_suffix(".done"))  # so that the next run starts afresh


if __name__ == "__main__":
    main()
