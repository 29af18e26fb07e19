"""A slow, simple reference implementation of the steps. Property tests compare the engine with it."""

from splitwright.core.data.paths import parse_path
from support.model.named_outputs import NamedOutputSteps
from support.model.reshaping import ReshapingSteps
from support.model.splitting import SplitSteps
from support.model.transforms import TransformSteps


class Model(SplitSteps, TransformSteps, ReshapingSteps, NamedOutputSteps):
    """Runs `steps` on `records`, each with the method named after its type. Sets `outputs` and the reject `causes`."""

    def __init__(self, steps, records):
        self.causes, self.step_inputs = [], []
        for self.number, self.step in enumerate(steps):
            self.path = parse_path(self.step.get("path", ""))
            self.keys = self.path.keys
            self.step_inputs.append((self.step, records))
            records = [*getattr(self, self.step["type"])(records)]
        self.outputs = records
