"""Train a language's network, and put it in the package.

python -m training en zh --chat FOLDER
"""

import argparse
from pathlib import Path

import torch

from graphmem.ingest.extractors.local.language import load_language
from graphmem.ingest.extractors.local.vocabulary import FILES, Vocabulary
from huggingface_hub import hf_hub_download
from training.export import export
from training.fit import fit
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
        tokenizer, backbone = (Path(hf_hub_download(language.backbone,f,revision=language.revision)) for f in FILES)
        torch.manual_seed(0)
        network = Network(backbone)
        fit(network, language, Vocabulary(language, tokenizer, backbone), args.chat, args.work)


if __name__ == "__main__":
    main()
