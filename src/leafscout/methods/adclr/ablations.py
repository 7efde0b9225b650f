from leafscout.methods.tables import UNEVEN, Ablations, Table

ABLATIONS = Ablations(
    reduced={
        "size": 128,
        "epochs": 15,
        "gan_epochs": 50,
        "per_class": UNEVEN,
        "schedule": "cosine",
    },
    tables={
        "models": Table(
            {
                "ADCLR": {},
                "CNN-LR": {"features": "cnn"},
                # There is no extractor to train.
                "LR": {"features": "pixels", "epochs": 1},
            }
        ),
        "parts": Table(
            {
                "whole": {},
                "no GAN": {"balance": False},
                "no dilation": {"dilation": 1},
                "no routing": {"routing": False},
                "no attention": {"attention": False},
                "no filter": {"denoise": False},
                "no Otsu": {"segment": False},
                "strong filter": {"filter_window": 9, "sigma_space": 3, "sigma_range": 30},
                "Otsu on saturation": {"otsu_channel": "saturation"},
            }
        ),
    },
)
