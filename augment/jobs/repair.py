"""Writing repaired copies."""

from typing import Literal

from augment.checks.fixes import FIXES
from augment.checks.repair import DAMAGED, repair
from augment.core.parallel import Progress
from augment.core.wording import counted
from augment.jobs.opening import open_and_warn
from augment.jobs.request import Warn
from augment.jobs.written import WritingRequest, Written


class RepairRequest(WritingRequest):
    kind: Literal["repair"] = "repair"
    fixes: list[str]

    def options_in_words(self) -> list[str]:
        return [f"the fix {name}" for name in self.fixes]

    def write(self, progress: Progress, warn: Warn) -> Written:
        written, counts = repair(open_and_warn(self.source, warn), self.out, self.fixes, progress)
        details = [f"Left out {counted(counts[DAMAGED], 'damaged record')}."] if counts[DAMAGED] else []
        details += [f"{FIXES[name].summary[:-1]}: {counted(counts[name], 'record')}." for name in self.fixes]
        return Written(counted(written, "record"), details)
