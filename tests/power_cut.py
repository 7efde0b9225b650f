from contextlib import contextmanager

import pytest

from leafscout.training import loop


@contextmanager
def power_cut():
    """The training inside must be stopped, which happens in its second epoch."""
    step = loop.Trainee.training_step

    def fail_in_second_epoch(self, batch, index):
        if (self.current_epoch, index) == (1, 1):
            raise RuntimeError("power cut")
        return step(self, batch, index)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(RuntimeError, match="power cut"):
        patch.setattr(loop.Trainee, "training_step", fail_in_second_epoch)
        yield
