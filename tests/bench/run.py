"""`./dev bench [NAME...]`: runs main() of each bench_NAME.py, which prints its rows."""

import importlib
import sys
from pathlib import Path


def main(names: list[str]) -> None:
    known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    if unknown := set(names) - set(known):
        sys.exit(f"no benchmark is named {', '.join(sorted(unknown))}; there are: {', '.join(known)}")
    for name in names or known:
        print(f"\n## {name}\n\n| Work | Tidemark | Peer | Ratio | Target |\n|---|---|---|---|---|", flush=True)
        importlib.import_module(f"bench.bench_{name}").main()


if __name__ == "__main__":
    main(sys.argv[1:])
