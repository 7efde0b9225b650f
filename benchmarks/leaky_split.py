"""Measure how much augmenting before a random split inflates a score.

Usage: uv run --extra train benchmarks/leaky_split.py DATA
"""

import sys
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from leafscout.datasets.read import read_datasets
from leafscout.datasets.verify import readable_samples
from leafscout.diagnosis.preprocess import Preprocessing
from leafscout.methods.backbones import create_backbone
from leafscout.methods.classifier import Normalise
from leafscout.parallel import map_ordered
from leafscout.training.views import View

VIEWS = 6

samples = readable_samples([s for s in read_datasets([Path(sys.argv[1])]) if s.split != "test"])
views = [View(s.path, s.digest, number) for s in samples for number in range(VIEWS)]
backbone = create_backbone("mobilenetv4_conv_small.e2400_r224_in1k", pretrained=True, size=224)
network = torch.nn.Sequential(Normalise(backbone), backbone).eval()
batches = batched(map_ordered(lambda view: view.pixels(Preprocessing()), views), 32, strict=False)
with torch.no_grad():
    features = torch.cat([network(torch.from_numpy(np.stack(b))) for b in batches]).numpy()
labels = np.repeat([sample.label for sample in samples], VIEWS)
groups = np.repeat([sample.group for sample in samples], VIEWS)
head = make_pipeline(StandardScaler(), MLPClassifier(128, tol=0.01, random_state=0))
for name, folds in {
    "augment, then split at random": KFold(5, shuffle=True, random_state=0).split(features),
    "split by group": GroupKFold(5, shuffle=True, random_state=0).split(features, labels, groups),
}.items():
    print(f"{name}: {cross_val_score(head, features, labels, cv=folds).mean():.1%}")
