import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from leafscout.cli.options import (
    Cache,
    Data,
    Overwrite,
    Report,
    Settings,
    SplitChoice,
    TableOrJson,
    parse_settings,
)
from leafscout.diagnosis.embedded import locate_model
from leafscout.errors import LeafscoutError
from leafscout.files import claim_output
from leafscout.reports.text_table import text_table

if TYPE_CHECKING:
    from leafscout.diagnosis.spec import ModelSpec


def evaluate(
    model: Annotated[
        str,
        typer.Argument(metavar="MODEL", help="field, fast or a file. Or a recipe to train."),
    ],
    data: Data,
    split: SplitChoice = None,
    output_format: TableOrJson = "table",
    report: Report = None,
    robustness: Annotated[
        bool,
        typer.Option("--robustness", help="Also score spoiled, rotated and flipped copies."),
    ] = False,
    leaves: Annotated[
        bool,
        typer.Option("--leaves", help="Score each leaf's box and name, as for any detector."),
    ] = False,
    finder: Annotated[
        str | None, typer.Option(metavar="FILE", help="With --leaves: an exported detector.")
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(min=2, help="Cross-validate by group: train the recipe this many times."),
    ] = None,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Train without this data folder or class, and score it."),
    ] = None,
    also: Annotated[
        list[Path] | None,
        typer.Option(metavar="DATA", help="For a recipe: more data to train on, but not score."),
    ] = None,
    runs: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For a recipe: keep the runs here, and resume from them."),
    ] = None,
    settings: Settings = None,
    cache: Cache = None,
    overwrite: Overwrite = False,
) -> None:
    """Score a model on labelled photos, through the same code that `diagnose` runs.

    \b
    Examples:
      leafscout evaluate field plantdoc/ --report plantdoc.html
      leafscout evaluate field plantdoc/ --leaves
      leafscout evaluate resnet18 my-photos/ --folds 5 --set epochs=3
      leafscout evaluate field farm-a/ farm-b/ farm-c/ --leave-out farm-c
    """
    from leafscout.diagnosis.model import load
    from leafscout.diagnosis.network import Network
    from leafscout.evaluation.metrics import score
    from leafscout.evaluation.predictions import choose_samples, predict
    from leafscout.evaluation.robustness import consistency
    from leafscout.evaluation.robustness import robustness as score_altered
    from leafscout.evaluation.summary import remarks, tables

    if folds and leave_out:
        raise LeafscoutError("choose one of --folds and --leave-out")
    training = "--folds" if folds else leave_out and "--leave-out"
    if training and (split or robustness or leaves or finder):
        raise LeafscoutError(f"{training} goes with none of --split, --robustness and --leaves")
    if not training and (also or runs or settings or cache):
        raise LeafscoutError("--also, --runs, --set and --cache need --folds or --leave-out")
    if report:
        claim_output(report, overwrite=overwrite)
    if training:
        from leafscout.evaluation.folds import Trial
        from leafscout.methods.detection.recipe import DetectorRecipe
        from leafscout.methods.registry import find_recipe

        recipe = find_recipe(model, parse_settings(settings))
        if isinstance(recipe, DetectorRecipe):
            raise LeafscoutError(f"{training} is for classifiers: train a detector, then score it")
        with tempfile.TemporaryDirectory() as scratch:
            trial = Trial(recipe, data, also or (), runs or Path(scratch), cache or Path(scratch))
            predictions = trial.cross_validate(folds) if folds else trial.leave_out(leave_out or ())
        scores = score(predictions)
    else:
        spec = Network(locate_model(model)).spec
        if spec.detection or leaves or finder:
            _evaluate_boxes(model, spec, finder, data, split, output_format, report, robustness)
        loaded = load(model)
        predictions = predict(loaded, choose_samples(data, split, tomato=loaded.spec.tomato))
        scores = score(predictions)
        if robustness:
            scores.robustness = score_altered(loaded, predictions)
            scores.consistency = consistency(loaded, predictions)
    if report:
        from leafscout.evaluation.page import write_evaluation

        write_evaluation(report, model, scores, predictions)
    if output_format == "json":
        print(json.dumps(scores.model_dump()))
    else:
        print(*map(text_table, tables(scores).values()), *remarks(scores), sep="\n\n")
    raise typer.Exit(1 if scores.unreadable else 0)


def _evaluate_boxes(
    model: str,
    spec: ModelSpec,
    finder: str | None,
    data: Data,
    split: SplitChoice,
    output_format: TableOrJson,
    report: Report,
    robustness: bool,
) -> NoReturn:
    from leafscout.evaluation.detect import Detecting, choose_boxed
    from leafscout.evaluation.detection_report import remarks, score_detector, tables, write_report

    detecting = Detecting(locate_model(model), spec.labels, finder)
    samples, causes = choose_boxed(data, split, tomato=spec.tomato)
    found = detecting.run(samples)
    scores = score_detector(detecting, found, causes, robustness=robustness)
    if report:
        write_report(report, model, scores, found, detecting.found_from)
    if output_format == "json":
        print(json.dumps(scores.model_dump()))
    else:
        print(*map(text_table, tables(scores).values()), *remarks(scores), sep="\n\n")
    raise typer.Exit(1 if causes else 0)
