from leafscout.methods.tables import UNEVEN, Ablations, Table, sweep

ABLATIONS = Ablations(
    reduced={
        "size": 128,
        "epochs": 8,
        "batch_size": 32,
        "learning_rate": 1e-3,
        "schedule": "cosine",
        "augment": "turn",
    },
    tables={
        "attention": Table(sweep("attention", "both", "none", "hca", "csa", "ca", "cbam")),
        "block": Table(sweep("block", "dac", "ib", "cib")),
        "loss": Table(
            {
                f"{loss}, {noise:.0%} wrong labels": {"loss": loss, "label_noise": noise}
                for noise in (0, 0.2, 0.4)
                for loss in ("rce", "ce", "gce")
            }
        ),
        "stretch": Table(
            {
                "percentiles": {},
                "as shot": {"stretch": False},
                "fixed, 10 to 230": {"stretch_bounds": (10, 230)},
            }
        ),
        "balance": Table(
            {"mirrored copies": {}, "none": {"balance": False}}, reduced={"per_class": UNEVEN}
        ),
        "norm": Table(
            {
                f"{norm}, batch {batch}": {"norm": norm, "batch_size": batch}
                for batch in (32, 16, 8)
                for norm in ("group", "batch", "instance", "layer")
            },
            reduced={"epochs": 4},
        ),
    },
)
