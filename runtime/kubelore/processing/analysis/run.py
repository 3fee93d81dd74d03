"""The analysis of one run, made once for all that learn from it without a model."""

from abc import ABC, abstractmethod

from kubelore.caching import cached_property
from kubelore.processing.analysis.attempts import Attempts
from kubelore.processing.analysis.particulars import Particulars
from kubelore.processing.analysis.transcript import task_of
from kubelore.processing.contract import ProcessorContext, ProcessorResult
from kubelore.trajectories.model import Trajectory


class Analysis:
    def __init__(self, trajectory: Trajectory) -> None:
        self.trajectory = trajectory

    @cached_property
    def attempts(self) -> Attempts:
        return Attempts(self.trajectory)

    @cached_property
    def particulars(self) -> Particulars:
        return Particulars(self.trajectory, self.attempts)

    @cached_property
    def general_task(self) -> str:
        return self.particulars.general_task(task_of(self.trajectory))


class Analyser(ABC):
    """A built-in processor that waits for nothing and changes nothing, so it needs no thread and no copy of the run."""

    def process(self, trajectory: Trajectory, *, context: ProcessorContext) -> ProcessorResult:
        return self.learn_from(Analysis(trajectory))

    @abstractmethod
    def learn_from(self, analysis: Analysis) -> ProcessorResult: ...
