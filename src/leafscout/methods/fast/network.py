import torch
from torch import Tensor, nn

from leafscout.diagnosis.spec import Subject
from leafscout.methods.backbones import create_backbone
from leafscout.methods.classifier import Classifier, Normalise, Tensors
from leafscout.methods.fast.recipe import FastRecipe
from leafscout.methods.recipe import Task


class FastNetwork(Classifier):
    """Every place in the photo votes, so the votes are also the evidence."""

    quantize = True

    def __init__(self, recipe: FastRecipe, task: Task) -> None:
        super().__init__(recipe)
        net = create_backbone(recipe.backbone, pretrained=recipe.pretrained, size=recipe.size)
        self.encoder = Normalise(net)
        stem = nn.Sequential(net.conv_stem, net.bn1)
        self.blocks = nn.Sequential(stem, *net.blocks).to(memory_format=torch.channels_last)
        self.frozen = recipe.frozen_blocks if recipe.pretrained else 0
        self.blocks[: self.frozen].requires_grad_(False)
        width = net.feature_info[-1]["num_chs"]
        self.vote = nn.Conv2d(width, len(task.labels), 1)
        self.subject = nn.Linear(width, len(Subject))
        self.embed = nn.Linear(width, recipe.embedding) if recipe.teacher else None

    def classify(self, inputs: Tensor) -> Tensors:
        features = self.blocks(inputs)
        votes, pooled = self.vote(features), features.mean((2, 3))
        return {
            "logits": votes.mean((2, 3)),
            "subject_logits": self.subject(pooled),
            "evidence": votes - votes.mean(1, keepdim=True),
        } | ({"embedding": self.embed(pooled)} if self.embed else {})

    def loss(self, batch: Tensors) -> Tensor:
        self.blocks[: self.frozen].eval()
        # The views are fixed, so that the teacher answers once. Mirroring them costs nothing.
        inputs = batch["inputs"].flip([axis for axis in (2, 3) if torch.rand(()) < 0.5])
        outputs = self.classify(inputs)
        loss = self.label_loss(outputs, batch)
        if "teacher_embedding" in batch:
            likeness = torch.cosine_similarity(outputs["embedding"], batch["teacher_embedding"])
            loss = loss + 4 * (1 - likeness.mean())
        return loss
