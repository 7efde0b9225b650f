from leafscout.methods.tables import Ablations, Table, sweep

ABLATIONS = Ablations(
    reduced={"epochs": 12, "schedule": "cosine"},
    tables={
        "parts": Table(
            {
                "whole": {},
                "no fusion (SIFT only)": {"streams": "sift"},
                "no attention": {"attention": False},
                "no extraction (colour only)": {"streams": "colour"},
                "no autoencoders": {"autoencoders": False},
                "no selection": {"select": False},
                "no filter": {"denoise": False},
            }
        ),
        "embedding": Table(sweep("embedding", 256, 128, 64)),
        "heads": Table(sweep("heads", 8, 4, 2)),
        "agents": Table(sweep("agents", 50, 30, 10)),
        "iterations": Table(sweep("iterations", 100, 50, 20)),
        "rate": Table(sweep("learning_rate", 5e-4, 1e-3, 1e-4)),
        "folds": Table({"whole": {}, "no attention": {"attention": False}}, folds=5),
        # Each row filters every photo anew.
        "threshold": Table(sweep("trim_threshold", 0.5, 0.2, 0.8), reduced={"size": 128}),
    },
)
