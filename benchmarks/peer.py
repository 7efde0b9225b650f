"""Classify a folder with a peer, and print the seconds taken. Runs in the peers' environment."""

import os
import sys
import time
from collections import deque
from pathlib import Path

import torch
from ultralytics import YOLO

if sys.argv[1] == "prepare":
    # Random weights time the same as trained ones, and need no download.
    YOLO("yolo26n-cls.yaml").save("nano.pt")
    YOLO("nano.pt").export(format="onnx", imgsz=224, dynamic=True, simplify=False)
    sys.exit()

weights, batch, folder = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
model = YOLO(weights, task="classify")
options = {"imgsz": 224, "batch": batch, "verbose": False, "device": "cpu"}
model.predict(next(folder.iterdir()), **options)
torch.set_num_threads(os.process_cpu_count())  # It would otherwise leave a core idle.
start = time.perf_counter()
deque(model.predict(folder, stream=True, **options), maxlen=0)
print(time.perf_counter() - start)
