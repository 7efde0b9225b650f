from itertools import product

from leafscout.methods.tables import Ablations, Table, sweep

_SIX_DISEASES = (
    "leaf_mold",
    "mosaic_virus",
    "septoria_leaf_spot",
    "spider_mites",
    "target_spot",
    "yellow_leaf_curl_virus",
)

ABLATIONS = Ablations(
    reduced={"slim": True, "size": 112, "epochs": 10, "batch_size": 64, "schedule": "cosine"},
    tables={
        "parts": Table(
            {
                " + ".join(["ResNeXt"] + ["DC"] * dc + ["CA"] * ca + ["MRC"] * mrc): {
                    "dilation": 2 if dc else 1,
                    "attention": "ca" if ca else "none",
                    "residual": "mixed" if mrc else "plain",
                }
                for mrc, ca, dc in product((0, 1), repeat=3)
            }
        ),
        "attention": Table(sweep("attention", "ca", "none", "se", "cbam")),
        "residual": Table(sweep("residual", "mixed", "plain", "multistep")),
        "data": Table(
            {
                "expanded and filtered": {},
                "filtered": {"augment": "none"},
                "expanded": {"denoise": False},
                "raw": {"denoise": False, "augment": "none"},
            }
        ),
        "six-diseases": Table({"the paper's six": {"classes": _SIX_DISEASES}}),
    },
)
