"""Train a language's network, and put it in the package.

python -m training en zh --chat FOLDER
"""

import argparse
import shutil
from pathlib import Path

import torch

from graphmem.ingest.extractors.local.language import load_language
from graphmem.providers.vocabulary import Vocabulary
from training.calibration import calibrate
from training.export import export
from training.fit import fit
from training.names import fit_names
from training.network import Network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("languages", nargs="+")
    parser.add_argument("--chat", type=Path, required=True, help="the public text: see training/README.md")
    parser.add_argument("--work", type=Path, default=Path(".training"), help="for checkpoints")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()

    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    args.work.mkdir(exist_ok=True)
    for language in map(load_language, args.languages):
        torch.manual_seed(0)
        vocabulary = Vocabulary(language)
        network = Network(vocabulary.backbone)
        fit(network, language, vocabulary, args.chat, args.work)
        built = args.work / language.code
        built.mkdir(exist_ok=True)
        export(network, fit_names(network, language, vocabulary), built, args.work)
        calibrate(language, args.chat, built)
        shutil.copytree(built, language.folder, dirs_exist_ok=True)
        checkpoint = args.work / f"{language.code}.pt"
        checkpoint.replace(checkpoint.with_suffix(".done"))  # so that the next run starts afresh


if __name__ == "__main__":
    main()
