"""Carry out a `diagnose` command whose options have been checked."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from leafscout.diagnosis.examination import Examination
from leafscout.diagnosis.model import Model
from leafscout.diagnosis.plant import plant_verdict
from leafscout.diagnosis.result import Diagnosis
from leafscout.parallel import map_ordered
from leafscout.progress import track
from leafscout.reports.resume import recover_results


@dataclass(frozen=True, slots=True)
class Job:
    photos: Callable[[], Iterator[str]]
    model: Model
    leaves: bool
    same_plant: bool
    annotate: Path | None
    cluster: str | None
    out: Path | None
    resume: bool
    report: Path | None

    def run(self, write: Callable[[Iterable[Diagnosis]], None]) -> int:
        """The number of unreadable photos, in this sitting and in earlier ones."""
        done, unreadable = recover_results(self.out) if self.out and self.resume else (set(), 0)
        scouting = None
        if self.report:
            from leafscout.reports.scouting.report import ScoutingReport

            scouting = ScoutingReport(self.model.spec, earlier=self.out if done else None)

        def waiting() -> Iterator[str]:
            return (p for p in self.photos() if not done or os.path.abspath(p) not in done)

        def counted(result: Diagnosis) -> Diagnosis:
            nonlocal unreadable
            for photo in result.photos or (result,):
                unreadable += photo.error is not None
                if scouting:
                    scouting.add(photo)
            return result

        with ExitStack() as stack:
            results: Iterable[Diagnosis] = map(counted, self._diagnose(waiting(), stack))
            # Rows that arrive on the screen are their own progress.
            watched = sys.stderr.isatty() and (self.out or not sys.stdout.isatty())
            if watched and not self.same_plant:
                results = track(results, "Diagnosing", sum(1 for _ in waiting()))
            write(results)
        if self.report and scouting:
            scouting.write(self.report)
        return unreadable

    def _diagnose(self, paths: Iterator[str], stack: ExitStack) -> Iterable[Diagnosis]:
        if self.cluster:
            from leafscout.cluster.dispatch import connect

            workers = stack.enter_context(connect(self.cluster, self.model, leaves=self.leaves))
            return workers.diagnose(paths)
        examined = map_ordered(self._examine, paths)
        if self.same_plant:
            return [plant_verdict(list(examined), self.model.spec)]
        return (photo.diagnosis for photo in examined)

    def _examine(self, path: str) -> Examination:
        examined = self.model.examine(path, leaves=self.leaves)
        if self.annotate and not examined.diagnosis.error:
            from leafscout.reports.annotate import write_annotated

            write_annotated(examined, self.model.evidence(path), self.annotate)
        return examined
