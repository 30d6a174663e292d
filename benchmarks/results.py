"""Results that the manual quotes: the yolo preset beside Ultralytics, and the tutorial's training."""

import subprocess
from pathlib import Path

from benchmarks.harness import ROOT, report, run_jobs
from tests.judging import judging, python_with_timm
from tests.making import augscope, doc_blocks
from tests.ops.yolo_draws import DRAWS, FIGURES, ours_and_theirs


def yolo(folder: Path) -> None:
    with judging(ROOT / "tests/ops/originals.py", folder) as judge:
        ours, theirs = ours_and_theirs(judge, folder / "data")
    rows = [(name, float(our), float(their)) for name, our, their in zip(FIGURES, ours, theirs, strict=True)]
    report(f"{DRAWS} draws of the same pictures", ["", "yolo", "Ultralytics"], rows)


def tutorial(folder: Path) -> None:
    page = ROOT / "docs/tutorial.md"
    (folder / "examples").symlink_to(ROOT / "examples")
    [advise] = [block for block in doc_blocks(page, "sh") if block.startswith("augscope advise")]
    augscope(*advise.split()[1:], cwd=folder)
    print("\nThe tutorial\n", flush=True)
    subprocess.run(python_with_timm("\n".join(doc_blocks(page, "python"))), cwd=folder, check=True)


if __name__ == "__main__":
    run_jobs({"yolo": yolo, "tutorial": tutorial}, __doc__)
