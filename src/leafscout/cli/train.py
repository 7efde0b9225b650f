from pathlib import Path
from typing import Annotated

import typer

from leafscout.cli.options import Cache, Data, Settings, parse_settings


def train(
    recipe: Annotated[str, typer.Argument(metavar="RECIPE", help="See `leafscout models`.")],
    data: Data,
    out: Annotated[Path, typer.Option(metavar="RUN", help="A new folder for this run.")],
    epochs: Annotated[int | None, typer.Option(min=1, help="Default: the recipe's.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Default: 0.")] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the run's last finished epoch.")
    ] = False,
    settings: Settings = None,
    cache: Cache = None,
) -> None:
    """Train a recipe on labelled photos, and export it as RUN/model.onnx.

    Uses a GPU if there is one. The backbone's weights are downloaded on first use. A detector's
    DATA has COCO, Pascal VOC, YOLO, LabelMe or CVAT annotations.

    \b
    Examples:
      leafscout train field my-photos/ --out run
      leafscout train resnet18 plantvillage/ --out run --epochs 5 --set size=128
      leafscout train densenet77-cornernet boxed-photos/ --out run
      torchrun --nproc-per-node 2 -m leafscout train resnet18 plantvillage/ --out run
    """
    from leafscout.methods.detection.recipe import DetectorRecipe
    from leafscout.methods.registry import find_recipe
    from leafscout.training import team
    from leafscout.training.detection.fit import boxed_samples
    from leafscout.training.export import export
    from leafscout.training.train import stored_settings, train, training_samples

    flags = {"epochs": epochs, "seed": seed}
    given = parse_settings(settings) | {k: v for k, v in flags.items() if v is not None}
    chosen = find_recipe(recipe, stored_settings(out, recipe, resume=resume) | given)
    if isinstance(chosen, DetectorRecipe):
        samples = boxed_samples(data, chosen)
    else:
        samples = training_samples(data, tomato=chosen.tomato)
    with team.joined():
        run, leads = train(chosen, samples, out, cache), team.leads()
    if leads:
        export(run, run.model)
