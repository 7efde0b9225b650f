import torch
from torch import Tensor, nn

from leafscout.methods.baseline.network import BaselineNetwork
from leafscout.methods.classifier import Tensors
from leafscout.methods.fast.recipe import FastRecipe
from leafscout.methods.recipe import Task


class FastNetwork(BaselineNetwork):
    rounding = "convolutions"

    def __init__(self, recipe: FastRecipe, task: Task) -> None:
        super().__init__(recipe, task, recipe.backbone)
        net = self.backbone
        self.frozen = [net.conv_stem, net.bn1, *net.blocks[: recipe.frozen_blocks]]
        if not recipe.pretrained:
            self.frozen = []
        for module in self.frozen:
            module.requires_grad_(False)
        self.embed = nn.Linear(net.head_hidden_size, recipe.embedding) if recipe.teacher else None

    def classify(self, inputs: Tensor) -> Tensors:
        pooled = self.backbone.forward_head(self.backbone.forward_features(inputs), pre_logits=True)
        outputs = self.name_columns(self.backbone.get_classifier()(pooled))
        return outputs | ({"embedding": self.embed(pooled)} if self.embed else {})

    def loss(self, batch: Tensors) -> Tensor:
        for module in self.frozen:
            module.eval()
        # The views are fixed, so that the teacher answers once. Turning them costs nothing.
        inputs = batch["inputs"].flip([axis for axis in (2, 3) if torch.rand(()) < 0.5])
        if torch.rand(()) < 0.5:
            inputs = inputs.mT.contiguous(memory_format=torch.channels_last)
        outputs = self.classify(inputs)
        loss = self.label_loss(outputs, batch)
        if "teacher_embedding" in batch:
            likeness = torch.cosine_similarity(outputs["embedding"], batch["teacher_embedding"])
            loss = loss + 4 * (1 - likeness.mean())
        return loss
