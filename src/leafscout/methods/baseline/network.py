import torch
from torch import Tensor

from leafscout.diagnosis.spec import Subject
from leafscout.methods.backbones import create_backbone
from leafscout.methods.classifier import Classifier, Normalise, Tensors
from leafscout.methods.recipe import Recipe, Task


class BaselineNetwork(Classifier):
    def __init__(self, recipe: Recipe, task: Task, backbone: str) -> None:
        super().__init__(recipe)
        self.labels, self.refusal = len(task.labels), recipe.refusal
        classes = self.labels + (len(Subject) if recipe.refusal else 0)
        self.backbone = create_backbone(
            backbone, pretrained=recipe.pretrained, size=recipe.size, classes=classes
        ).to(memory_format=torch.channels_last)
        self.encoder = Normalise(self.backbone)

    def classify(self, inputs: Tensor) -> Tensors:
        return self.name_columns(self.backbone(inputs))

    def name_columns(self, logits: Tensor) -> Tensors:
        if not self.refusal:
            return {"logits": logits}
        return {"logits": logits[:, : self.labels], "subject_logits": logits[:, self.labels :]}
