import json

from leafscout.cli.options import TableOrJson
from leafscout.diagnosis.embedded import LEAF_FINDER, embedded_models, locate_model
from leafscout.reports.text_table import text_table


def models(output_format: TableOrJson = "table") -> None:
    """List the recipes, and which of them ship trained."""
    from leafscout.diagnosis.network import Network
    from leafscout.methods.registry import RECIPES

    specs = {name: Network(locate_model(name)).spec for name in (*embedded_models(), LEAF_FINDER)}
    rows = [
        {
            "name": name,
            "parameters": specs[name].parameters if name in specs else None,
            "trained": name in specs,
            "description": recipe.__doc__,
            "labels": specs[name].labels if name in specs else (),
        }
        for name, recipe in RECIPES.items()
    ]
    if output_format == "json":
        print(json.dumps(rows, indent=2))
        return
    columns = ("name", "parameters", "trained", "description")
    print(text_table([[c.upper() for c in columns], *([row[c] for c in columns] for row in rows)]))
    print("\nThe name of any timm model, such as resnet18, also trains as a baseline.")
