from pathlib import Path
from typing import Annotated

import typer

from leafscout.cli.options import Data, Settings, TableOrJson, parse_settings


def ablate(
    paper: Annotated[
        str, typer.Argument(metavar="PAPER", help="ldamnet, dccam-mrnet, ca-cssae or adclr.")
    ],
    data: Data,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For results.json and the runs.")],
    table: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Repeatable. Default: all of the paper's. `whole` is the method alone, "
            "and `baselines` sets it beside ResNet-18 and MobileNetV2.",
        ),
    ] = None,
    reduced: Annotated[
        bool, typer.Option("--reduced", help="A far smaller budget than the paper's.")
    ] = False,
    baseline: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A timm model for the `baselines` table. Repeatable."),
    ] = None,
    field: Annotated[
        list[Path] | None,
        typer.Option(metavar="DATA", help="Also score all of these photos, which no row learns."),
    ] = None,
    figures: Annotated[
        bool, typer.Option("--figures", help="Also draw each table's figures in DIR/figures.")
    ] = False,
    settings: Settings = None,
    output_format: TableOrJson = "table",
) -> None:
    """Train and score each row of a paper's ablation tables.

    Run the same command again to go on after a stop.

    \b
    Examples:
      leafscout ablate ldamnet plantvillage/ --out tables --reduced
      leafscout ablate adclr plantvillage/ --out adclr --table whole --field plantdoc/
    """
    from leafscout.ablation.plan import plan_tables

    paper, given = paper.lower(), parse_settings(settings)
    plans = plan_tables(paper, table or (), given, baseline or (), reduced=reduced)

    from leafscout.ablation.ablate import ablate, field_samples, open_results
    from leafscout.ablation.markdown import results_table
    from leafscout.methods.registry import find_recipe
    from leafscout.training.train import training_samples

    results, tomato = open_results(out, paper), find_recipe(paper, given).tomato
    samples = training_samples(data, tomato=tomato)
    ablate(results, plans, samples, field_samples(field, samples, tomato) if field else (), out)
    if figures:
        from leafscout.ablation.figures import write_figures

        write_figures(results, plans, out)
    if output_format == "json":
        print(results.model_dump_json())
    else:
        print(
            *(f"## {name}\n\n{results_table(results.tables[name])}" for name in plans), sep="\n\n"
        )
